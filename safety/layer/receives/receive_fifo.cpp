#include "safety/layer/receives/receive_fifo.hpp"

#include <algorithm>
#include <cstring>

#include "safety/layer/receives/receive_request.hpp"

namespace mpisafe {

[[gnu::noinline]] bool ReceiveFifo::may_take(std::uint64_t communicator, Envelope message) const {
    return std::any_of(entries_.begin() + head_, entries_.begin() + tail_, [&](const Entry& entry) {
        return entry.communicator->id == communicator && entry.pattern.matches(message);
    });
}

std::size_t ReceiveFifo::count_finished(std::uint64_t communicator, Envelope pattern) const {
    std::size_t count = 0;
    for (unsigned index = head_; index != tail_; ++index) {
        MPI_Status status;
        int error = MPI_SUCCESS;
        const bool finished =
            entries_[index].communicator->id == communicator && has_finished(requests_[index], status, error);
        if (finished && error == MPI_SUCCESS && pattern.matches({status.MPI_SOURCE, status.MPI_TAG})) ++count;
    }
    return count;
}

std::optional<BufferOwner> ReceiveFifo::find_owner(const Footprint& footprint) {
    constexpr unsigned max_search_length = 128;
    if (tail_ - head_ > max_search_length) spill_all();
    if (empty()) pending_receive_buffers->clear_fifo_entries();
    for (unsigned index = head_; index != tail_; ++index) {
        const Entry& entry = entries_[index];
        if (entry.type->reach(entry.count, entry.address).intersects(footprint.bounds()) &&
            entry.footprint().overlaps(footprint))
            return BufferOwner{entry.site, requests_[index]};
    }
    return std::nullopt;
}

bool ReceiveFifo::describe_wait(MPI_Request request, std::vector<WaitCondition>& conditions) const {
    if (!holds(request)) return false;
    const Entry& entry = entries_[get_index(request)];
    conditions.push_back(
        WaitCondition::message(*entry.communicator, entry.pattern.source, entry.pattern.tag, entry.site));
    return true;
}

std::size_t ReceiveFifo::count_common_prefix(std::span<const MPI_Request> requests) const {
    const auto queued = std::span(requests_).subspan(head_, std::min<std::size_t>(tail_ - head_, requests.size()));
    if (std::memcmp(queued.data(), requests.data(), queued.size_bytes()) == 0) return queued.size();
    return std::ranges::mismatch(queued, requests).in1 - queued.begin();
}

std::span<const MPI_Request> ReceiveFifo::claim(std::span<const MPI_Request> requests) {
    // Past this many comparisons, a linear search costs more than spilling the FIFO.
    constexpr unsigned max_comparison_count = 4096;
    unsigned end = head_ + count_common_prefix(requests);
    bool others = false;
    for (auto request = requests.begin() + (end - head_); request != requests.end() && end != tail_; ++request) {
        if (*request == requests_[end]) {
            ++end;
        } else {
            others = true;
        }
    }
    if (others && end != tail_) {
        const std::span<const MPI_Request> rest(&requests_[end], tail_ - end);
        std::size_t comparisons = 0;
        MPI_Request previous = MPI_REQUEST_NULL;
        for (MPI_Request request : requests) {
            if (request == std::exchange(previous, request)) continue;  // finished sends share a handle
            comparisons += rest.size();
            if (comparisons > max_comparison_count || std::ranges::find(rest, request) != rest.end()) {
                spill_all();
                return {};
            }
        }
    }
    return {requests_.data() + head_, end - head_};
}

[[gnu::noinline]] void ReceiveFifo::spill_all() {
    const unsigned end = std::exchange(tail_, 0);
    for (unsigned index = std::exchange(head_, 0); index != end; ++index) {
        const Entry& entry = entries_[index];
        auto* operation = new ImmediateReceive(*entry.communicator);
        operation->expect(entry.site, entry.type->signature.times(entry.count), entry.footprint());
        operation->enter(entry.pattern, requests_[index]);
        request_table->add_request(*operation, requests_[index]);
    }
    pending_receive_buffers->clear_fifo_entries();
}

}  // namespace mpisafe
