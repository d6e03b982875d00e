// Maps the program's group handles to their members. See docs/groups.md.
#pragma once

#include <mpi.h>

#include <memory>
#include <mutex>

#include "safety/core/groups/group_index.hpp"
#include "safety/layer/runtime/process.hpp"
#include "safety/layer/support/probing_table.hpp"

namespace mpisafe {

using GroupIndexPtr = std::shared_ptr<const GroupIndex>;

// Group handles are reused and have no attributes. Each entry therefore counts a lower bound on the program's
// references, and every free decrements it, so an entry cannot outlive its group.
class GroupTable {
public:
    // Hold while using entries or indexes. It is separate from the layer's Lock, and is never held across a call into
    // the library, which may free a group while holding its own lock.
    class LockGuard {
    public:
        explicit LockGuard(GroupTable& groups) : mutex_(process->threaded ? &groups.mutex_ : nullptr) {
            if (mutex_ != nullptr) [[unlikely]]
                mutex_->lock();
        }
        ~LockGuard() {
            if (mutex_ != nullptr) [[unlikely]]
                mutex_->unlock();
        }
        LockGuard(const LockGuard&) = delete;
        LockGuard& operator=(const LockGuard&) = delete;

    private:
        std::mutex* mutex_;
    };

    struct Entry {
        MPI_Group handle{};
        GroupSketch sketch;  // a copy of members->sketch(), possibly incomplete
        GroupIndexPtr members;
        int references = 0;                    // not counted for the empty and world groups, which outlive the layer
        bool has_non_world_processes = false;  // if set, the library handles the group
        std::int64_t library_work = 0;
        CallSite made_at;  // the call that returned the first reference
    };

    GroupTable();

    const GroupIndexPtr& world() const { return world_; }

    // These require a LockGuard. The members are null if they are unknown or `handle` is invalid.
    const GroupIndex* find(MPI_Group handle) { return entries_[handle].members.get(); }
    bool counts_references_to(MPI_Group handle) { return entries_[handle].references > 0; }
    const Entry& get_entry(MPI_Group handle) { return entries_[handle]; }
    const Entry& get_home_entry(MPI_Group handle) const { return entries_.get_home_entry(handle); }
    void update_sketch(MPI_Group handle) {
        if (Entry& entry = entries_[handle]; entry.members) entry.sketch = entry.members->sketch();
    }

    // Records that the program has received a reference to `handle`.
    void add_reference(MPI_Group handle, GroupIndexPtr members, const CallSite& site);
    // Frees one reference to `group`, whoever held it.
    int release(MPI_Group* group);

    // Returns the creating call, where known, of each group that the program still holds.
    std::vector<std::pair<MPI_Group, CallSite>> sites() const;

    // Call after the library has operated on `first` and `second` because the members of one are unknown. Querying the
    // members may take quadratic time, so it is deferred until such calls have cost as much.
    void record_library_work(MPI_Group first, MPI_Group second, int lookup_count = -1);

private:
    void add_library_work(MPI_Group handle, int size, std::int64_t work);

    ProbingTable<Entry> entries_;
    GroupIndexPtr world_;
    std::mutex mutex_;
};

inline Global<GroupTable> group_table;

// Asks the library whether `group` has a member of another world. May take quadratic time.
bool has_non_world_processes(MPI_Group group);

// Calls the library's PMPI_Group_free, which the layer's definition hides. Use it for the layer's own references that
// were never added to the GroupTable.
int free_in_library(MPI_Group* group);

// Implements MPI_Group_free.
int free_group(MPI_Group* group);

}  // namespace mpisafe
