#include "safety/layer/collectives/pending_idups.hpp"

#include <algorithm>

#include "safety/layer/mpi/quirks.hpp"
#include "safety/layer/progress/blocking_wait.hpp"

namespace mpisafe {

void PendingIdups::add(Request& request, const Communicator& parent) {
    if (is_open_mpi) entries_.push_back({&request, &parent});
}

void PendingIdups::remove(const Request& request) {
    std::erase_if(entries_, [&](const Entry& entry) { return entry.request == &request; });
}

[[gnu::noinline]] void PendingIdups::wait_for(const Communicator& parent) {
    if (!is_open_mpi) return;
    wait_until([&] {
        const Lock nested;  // keeps is_finished() from releasing the Lock: another thread may own the request
        return std::ranges::all_of(entries_, [&](const Entry& entry) {
            return entry.parent != &parent || (!entry.request->is_in_library && entry.request->is_finished());
        });
    });
}

bool PendingIdups::has_idup_on_other_parent(const Communicator* parent) {
    const Lock lock;
    return std::ranges::any_of(entries_, [&](const Entry& entry) { return entry.parent != parent; });
}

}  // namespace mpisafe
