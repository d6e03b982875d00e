// A FIFO for the common receives: those that one thread posts, that complete in order, and that get exactly their
// datatype. They need no index and no allocation. Anything else spills the FIFO into RequestTable and ReceiveMatcher,
// which handle every case.
//
// Used under the Lock. Under MPI_THREAD_MULTIPLE, it takes no new receive once a second thread has called MPI or a wait
// may run a callback.
#pragma once

#include <algorithm>
#include <array>
#include <span>

#include "safety/layer/mpi/pmpi_functions.hpp"
#include "safety/layer/progress/wait_condition.hpp"
#include "safety/layer/receives/receive_fast_path.hpp"
#include "safety/layer/requests/deferred_request_free.hpp"
#include "safety/layer/requests/eager_send_counter.hpp"
#include "safety/layer/validation/p2p_arguments.hpp"
#include "safety/layer/validation/p2p_validation.hpp"

namespace mpisafe {

class ReceiveFifo {
public:
    bool empty() const { return tail_ == 0; }
    bool has_room() const { return tail_ < capacity && process->may_poll_under_lock(); }
    bool holds(MPI_Request request) const { return get_index(request) != tail_; }
    bool may_take(std::uint64_t communicator, Envelope message) const;
    // The number of completed receives whose message matches `pattern`.
    std::size_t count_finished(std::uint64_t communicator, Envelope pattern) const;
    // The receive whose buffer overlaps `footprint`. A FIFO too long to search is spilled, and nothing is returned.
    std::optional<BufferOwner> find_owner(const Footprint& footprint);
    bool describe_wait(MPI_Request request, std::vector<WaitCondition>& conditions) const;

    // Each entry keeps its references to the previous receive's communicator and datatype, which a loop usually reuses.
    bool is_prepared_for(const ResolvedHandles& objects) const {
        const Entry& entry = entries_[tail_];
        return entry.communicator == objects.communicator && entry.type == objects.type;
    }
    void prepare(const ResolvedHandles& objects) {
        entries_[tail_].communicator = objects.communicator;
        entries_[tail_].type = objects.type;
    }

    // The datatype must have validated `receive.count`.
    template <class Count>
    int post(const CallSite& site, const ResolvedHandles& objects, const ReceiveArguments<Count>& receive,
             MPI_Request* request) {
        Entry& entry = entries_[tail_];
        entry.pattern = {receive.rank, receive.tag};
        entry.count = receive.count;
        entry.address = get_address(receive.buffer);
        entry.site = site;
        pending_receive_buffers->add_fifo_entry(objects.type->reach(receive.count, entry.address), objects.type);
        const int code = receive.pass_to(PmpiFunctions<Count>::irecv, request);
        if (code == MPI_SUCCESS) [[likely]]
            requests_[tail_++] = *request;
        return code;
    }

    bool starts_with(MPI_Request request) const { return !empty() && requests_[head_] == request; }
    // The length of the common prefix of `requests` and the FIFO.
    std::size_t count_common_prefix(std::span<const MPI_Request> requests) const;

    // Visits the last of each run of equal receives in `claimed`, a result of claim(). Once that has matched, so have
    // the earlier ones.
    template <class Visit>
    void for_each_last_equal_receive(std::span<const MPI_Request> claimed, Visit visit) const {
        if (claimed.empty()) return;
        const std::size_t first = claimed.data() - requests_.data();
        const std::size_t end = first + claimed.size();
        for (std::size_t index = first; index != end; ++index) {
            const Entry& entry = entries_[index];
            const Entry& next = entries_[index + 1];
            if (index + 1 == end || entry.pattern != next.pattern || entry.communicator != next.communicator)
                visit(requests_[index]);
        }
    }

    // Returns the elements of `requests` that are in the FIFO. Unless they are its head, in order, spills the FIFO and
    // returns none.
    std::span<const MPI_Request> claim(std::span<const MPI_Request> requests);

    // Checks and removes the head of the FIFO, if it is `request`, which must have completed without error. Returns
    // false if the caller must complete the request through RequestTable.
    bool complete(MPI_Request request, const MPI_Status& status) {
        if (!starts_with(request)) return false;
        const Entry& entry = entries_[head_];
        if (!try_match_fast(*entry.communicator, *entry.type, entry.count, status, entry.site)) [[unlikely]] {
            spill();
            return false;
        }
        eager_send_counter.count_tracked_completion();
        if (++head_ != tail_) {
            pending_receive_buffers->remove_fifo_entry();
            return true;
        }
        head_ = tail_ = 0;
        pending_receive_buffers->clear_fifo_entries();
        return true;
    }

    void spill() {
        if (!empty()) spill_all();
    }
    // Call before matching `message` to a receive that is not in the FIFO.
    void spill_if_may_match(std::uint64_t communicator, Envelope message) {
        constexpr unsigned max_search_length = 16;
        if (!empty() && (tail_ - head_ > max_search_length || may_take(communicator, message))) spill_all();
    }

private:
    static constexpr unsigned capacity = 1024;

    struct alignas(cache_line) Entry {
        CommunicatorPtr communicator;
        DatatypePtr type;
        Envelope pattern;
        MPI_Count count = 0;
        std::int64_t address = 0;
        CallSite site;

        Footprint footprint() const { return count == 0 ? Footprint() : type->layout().of(count, address); }
    };

    unsigned get_index(MPI_Request request) const {
        return std::find(requests_.data() + head_, requests_.data() + tail_, request) - requests_.data();
    }
    void spill_all();

    unsigned head_ = 0;
    unsigned tail_ = 0;
    std::array<MPI_Request, capacity> requests_;
    std::array<Entry, capacity + 1> entries_;  // the last is never prepared, and so marks a full queue
};

inline Global<ReceiveFifo> receive_fifo;

}  // namespace mpisafe
