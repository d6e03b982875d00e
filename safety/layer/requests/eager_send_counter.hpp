// Counts the open requests of eager sends, for the leak check. They complete at once and may share one handle, so they
// cannot be tracked individually. Unused under MPI_THREAD_MULTIPLE.
#pragma once

#include <mpi.h>

#include <algorithm>
#include <span>
#include <utility>

#include "safety/core/platform/call_site.hpp"

namespace mpisafe {

class EagerSendCounter {
public:
    void started(const CallSite& site) {
        if (open_++ == 0) first_ = site;
    }
    // Other untracked requests are subtracted too, so a leak can be missed but never reported falsely.
    void ended(std::int64_t count) {
        if (open_ != 0) open_ = std::max<std::int64_t>(open_ - count, 0);  // threads read it without the lock
    }

    void count_tracked_completion() { ++tracked_completion_count_; }

    // Runs `complete`, a wait or test call, and subtracts the untracked requests that it sets to null. `earlier` holds
    // the handles before the call, and may alias `requests`.
    template <class Complete>
    int count_ended_by(std::span<const MPI_Request> earlier, std::span<const MPI_Request> requests, Complete complete) {
        if (open_ == 0) return complete();
        const auto count_null = [](auto handles) { return std::ranges::count(handles, MPI_REQUEST_NULL); };
        const std::int64_t null_count = count_null(earlier);
        const std::int64_t outer_count =
            std::exchange(tracked_completion_count_, 0);  // a callback may nest these calls
        const int code = complete();
        ended(std::max<std::int64_t>(
            count_null(requests) - null_count - std::exchange(tracked_completion_count_, outer_count), 0));
        return code;
    }

    std::int64_t open() const { return open_; }
    // The call that started the first send since the count was last 0.
    const CallSite& first() const { return first_; }

private:
    std::int64_t open_ = 0;
    std::int64_t tracked_completion_count_ = 0;
    CallSite first_;
};

inline constinit EagerSendCounter eager_send_counter;

}  // namespace mpisafe
