#include "safety/typed/engine/exchange_batch.hpp"

#include "safety/typed/engine/engine.hpp"

namespace mpisafe::typed::detail {
namespace {

// Polling fast-path receives advances no later receive, which a peer may be waiting for. After this many idle polls
// they move to the engine.
constexpr int max_fast_poll_count = 1024;

}  // namespace

// Receives first, since cancelling them does not block.
ExchangeBatch::~ExchangeBatch() {
    move_receives_to_engine();
    receives_.clear();
    while (fast_sends_done_ < fast_sends_.size()) {
        try {
            wait_fast_sends();
        } catch (const Error&) {  // another exception is already propagating
        }
    }
}

void ExchangeBatch::validate_rank_and_tag(int rank, int tag, bool is_receive) const {
    engine_.context().validate_rank_and_tag(rank, tag, is_receive);
}

// Reserves capacity first, so that an allocation failure cannot lose a transfer that has started.
void ExchangeBatch::prepare() {
    if (send_count_ + receive_count_ != 0) engine_.context().require_open();
    use_fast_path_ = use_fast_path_ && headerless_.may_block();
    statuses_.reserve(receive_count_);
    if (!use_fast_path_) return;
    fast_sends_.reserve(send_count_);
    fast_receives_.reserve(receive_count_);
    fast_buffers_.reserve(receive_count_);
}

void ExchangeBatch::start_operation(const SendBuffer& buffer, int dest, int tag) {
    sends_.reserve(send_count_);
    sends_.push_back(engine_.sender().start_send(buffer, dest, tag));
}

void ExchangeBatch::start_operation(const ReceiveBuffer& buffer, int source, int tag) {
    move_receives_to_engine();
    receives_.reserve(receive_count_);
    receives_.emplace_back(statuses_.size(), engine_.receiver().start_receive(buffer, source, tag));
    statuses_.emplace_back();
}

// Creates an Operation for each pending fast-path receive.
void ExchangeBatch::move_receives_to_engine() {
    for (std::size_t& next = fast_receives_done_; next < fast_receives_.size(); ++next) {
        receives_.reserve(receive_count_);
        receives_.emplace_back(next,
                               engine_.receiver().adopt_pending_receive(fast_buffers_[next], statuses_[next].source,
                                                                        statuses_[next].tag, fast_receives_[next]));
    }
}

void ExchangeBatch::wait_fast_receives() {
    std::array<std::size_t, Transport::max_batch_size> lengths{};
    for (int polls = 0; fast_receives_done_ < fast_receives_.size() && receives_.empty() && polls < max_fast_poll_count;
         ++polls) {
        const std::size_t first = fast_receives_done_;
        headerless_.transport.test_receives(fast_receives_, fast_receives_done_, lengths.data());
        for (std::size_t next = first; next < fast_receives_done_; ++next, polls = 0) {
            const ReceiveInfo info{statuses_[next].source, statuses_[next].tag, lengths[next - first]};
            if (headerless_.try_complete_receive(fast_buffers_[next].size_bytes(), info.bytes)) continue;
            receives_.reserve(receive_count_);
            receives_.emplace_back(next, engine_.receiver().adopt_completed_receive(fast_buffers_[next], info));
        }
    }
    move_receives_to_engine();
}

// Blocking is safe: the receives are complete, and this thread's other transfers are sends on the same transport.
void ExchangeBatch::wait_fast_sends() {
    while (fast_sends_done_ < fast_sends_.size()) headerless_.transport.wait_sends(fast_sends_, fast_sends_done_);
}

std::vector<Status> ExchangeBatch::finish(std::exception_ptr first_error) {
    const auto wait = [&](OperationHandle& handle) {
        try {
            return handle.wait();
        } catch (...) {
            if (!first_error) first_error = std::current_exception();
            return Status{};
        }
    };
    wait_fast_receives();
    for (auto& [status_index, handle] : receives_) statuses_[status_index] = wait(handle);
    wait_fast_sends();
    for (OperationHandle& send : sends_) wait(send);
    if (first_error) std::rethrow_exception(first_error);
    return std::move(statuses_);
}

}  // namespace mpisafe::typed::detail
