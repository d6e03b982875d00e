#include "safety/layer/collectives/collective.hpp"

#include <algorithm>
#include <atomic>
#include <utility>

#include "safety/layer/mpi/status.hpp"
#include "safety/layer/progress/stall_watchdog.hpp"
#include "safety/layer/receives/receive_verifier.hpp"

namespace mpisafe {

void BlockingCheck::start() {
    const Lock lock;
    digest_exchange_.emplace(collective_arguments_.communicator(),
                             mismatch_reporter->make_digest(collective_arguments_));
}

[[gnu::noinline, gnu::flatten]] int BlockingCheck::wait() {
    // Each call into the library delays detection of an arriving digest, but the program's other requests need
    // progress.
    constexpr unsigned polls_between_progress = 128;
    Communicator& communicator = collective_arguments_.communicator();
    const CollectiveContext& collective_context = communicator.collective_context;
    unsigned poll_count = 0;
    if (!digest_exchange_ && !collective_context.direct) pending_idups->wait_for(communicator);
    wait_until(
        [&] {
            if (!digest_exchange_)
                digest_exchange_.emplace(communicator, mismatch_reporter->make_digest(collective_arguments_));
            if (digest_exchange_->test_complete()) {
                receive_verifier->resolve_all();
                return true;
            }
            if ((collective_context.direct || communicator.is_object_context()) &&
                (!collective_context.on_host || ++poll_count % polls_between_progress == 0))
                mpi_control_transport->progress();
            return false;
        },
        [&](std::vector<WaitCondition>& conditions) {
            conditions.push_back(WaitCondition::digest_exchange(communicator, digest_exchange_->get_sequence_number(),
                                                                collective_arguments_.site()));
        });
    return mismatch_reporter->get_outcome(collective_arguments_, *digest_exchange_, true);
}

int track_persistent_collective(int code) {
    if (!active) return code;
    stall_watchdog.start_thread();
    const Lock lock;
    if (process->threaded) expect_callbacks();  // its MPI_Op may be user-defined
    return code;
}

// If truncation overruns the receive buffer in this library, two ranks whose byte counts differ must not both start.
// Each rank writes its digest before it reads the other's (as in Dekker's algorithm), so the later rank sees the
// mismatch.
[[gnu::noinline, gnu::flatten]] bool CollectiveRequest::start_exchange_and_check_safety() {
    Communicator& communicator = collective_arguments.communicator();
    const bool must_prevent_overrun = truncation_overruns_buffer && communicator.collective_context.on_host &&
                                      !collective_arguments.has_usage_error();
    digest_exchange_.emplace(
        communicator, mismatch_reporter->make_digest(collective_arguments),
        must_prevent_overrun ? collective_arguments.get_peer_byte_counts().hashes : no_byte_count_hashes);
    set_uses_proxy_request(true);
    if (!must_prevent_overrun) return !collective_arguments.has_usage_error();
    const CollectiveArguments::PeerByteCounts& byte_counts = collective_arguments.get_peer_byte_counts();
    if (byte_counts.overruns_itself) return false;
    if (byte_counts.max_received_bytes == 0 && byte_counts.max_sent_bytes != 0 &&
        byte_counts.max_sent_bytes <= eager_limit_bytes)
        return true;
    if (std::max(byte_counts.max_sent_bytes, byte_counts.max_received_bytes) > eager_limit_bytes)
        std::atomic_thread_fence(std::memory_order_seq_cst);
    return !digest_exchange_->has_certain_mismatch();
}

[[gnu::noinline]] NonblockingCollectiveRequest* create_cached_nonblocking_request(
    const CollectiveArguments& collective_arguments) {
    return new NonblockingCollectiveRequest(&collective_arguments);
}

int CollectiveRequest::track_without_starting(MPI_Request* request) {
    request_table->add_request(*this, *request = RequestTable::make_unique_completed_request());
    return MPI_SUCCESS;
}

void CollectiveRequest::start_exchange() {
    digest_exchange_.emplace(collective_arguments.communicator(), mismatch_reporter->make_digest(collective_arguments));
    set_uses_proxy_request(true);
}

void CollectiveRequest::skip_check() {
    ++collective_arguments.communicator().collective_context.collective_sequence;
    ++process->unchecked;
    outcome_ = MPI_SUCCESS;
    set_uses_proxy_request(true);
}

[[gnu::noinline, gnu::flatten]] int CollectiveRequest::track_request(int code, MPI_Request* request) {
    if (code != MPI_SUCCESS && get_error_class(code) == MPI_ERR_TRUNCATE) {
        // The library detected the mismatch in this rank's own block. The digest exchange will report it on every rank.
        error_at_start_ = std::exchange(code, MPI_SUCCESS);
        *request = RequestTable::make_unique_completed_request();
    }
    if (code == MPI_SUCCESS) {
        request_table->make_unique(*request);
        request_table->add_request(*this, *request);
        claim.footprint = collective_arguments.get_output_footprint();
        pending_receive_buffers->hold(claim);
    } else {
        // Deliberately never deleted: the library may still write the reduced digest into this object.
        set_uses_proxy_request(false);
    }
    return code;
}

MPI_Request CollectiveRequest::get_proxy_request() {
    if (!outcome_) {
        if (!digest_exchange_->test_complete()) return request_table->never();
        outcome_ = mismatch_reporter->get_outcome(collective_arguments, *digest_exchange_, false);
        if (*outcome_ == MismatchReporter::downgraded_or_suppressed) outcome_ = MPI_SUCCESS;
        if (*outcome_ != MPI_SUCCESS) replacement_ = RequestTable::completed();
    }
    return *outcome_ == MPI_SUCCESS ? handle : replacement_;
}

int CollectiveRequest::complete(CallContext& call, MPI_Status& /*status*/, int error) {
    if (outcome_.value_or(MPI_SUCCESS) == MPI_SUCCESS) return error != MPI_SUCCESS ? error : error_at_start_;
    call.fail(collective_arguments.communicator().get_error_target(), *outcome_);
    return *outcome_;
}

bool CollectiveRequest::describe_wait(std::vector<WaitCondition>& conditions) const {
    if (!outcome_)
        conditions.push_back(WaitCondition::digest_exchange(
            collective_arguments.communicator(), digest_exchange_->get_sequence_number(), collective_arguments.site()));
    return !outcome_;
}

}  // namespace mpisafe
