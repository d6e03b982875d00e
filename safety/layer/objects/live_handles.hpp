// Tracks the program's live handles and its recently freed handles. Use under the Lock.
#pragma once

#include <mpi.h>

#include <algorithm>
#include <array>
#include <unordered_map>

#include "safety/core/platform/call_site.hpp"
#include "safety/layer/mpi/quirks.hpp"
#include "safety/layer/support/global.hpp"

namespace mpisafe {

template <class Handle>
class LiveHandles {
public:
    void add(Handle handle, const CallSite& site) { sites_[handle] = site; }
    void remove(Handle handle) { sites_.erase(handle); }
    const std::unordered_map<Handle, CallSite>& sites() const { return sites_; }

private:
    std::unordered_map<Handle, CallSite> sites_;
};

// Open MPI removes a freed object from its Fortran handle table. This test reads freed memory, as using `handle` would.
inline bool is_removed_from_f2c_table([[maybe_unused]] MPI_Op handle) {
    return is_open_mpi && PMPI_Op_f2c(PMPI_Op_c2f(handle)) != handle;
}

// `Make` creates a trial object of the handle type, and `Free` frees it.
template <class Handle, Handle (*Make)(), int (*Free)(Handle*), auto... IsKnownDead>
class RecycledHandles : public LiveHandles<Handle> {
public:
    void add(Handle handle, const CallSite& site) { LiveHandles<Handle>::add(last_created_ = handle, site); }
    void remove(Handle handle) {
        LiveHandles<Handle>::remove(handle);
        last_created_ = {};
        recently_freed_[freed_count_++ % history_size] = handle;
    }

    // A call that bypasses the layer may have reused a freed handle. If the library assigns `handle` to a new trial
    // object, that proves that no live object has it.
    bool is_freed(Handle handle) {
        if (freed_count_ == 0 || handle == last_created_ || std::ranges::count(recently_freed_, handle) == 0)
            return false;
        std::array<Handle, history_size> trials{};
        std::size_t count = 0;
        bool proven = (IsKnownDead(handle) || ...);
        while (!this->sites().contains(handle) && !proven && count < trials.size())
            proven = (trials[count++] = Make()) == handle;
        while (count > 0) Free(&trials[--count]);
        if (!proven) std::ranges::replace(recently_freed_, handle, Handle{});
        return proven;
    }

private:
    static constexpr std::size_t history_size = 16;
    std::array<Handle, history_size> recently_freed_{};
    std::size_t freed_count_ = 0;
    Handle last_created_{};
};

inline MPI_Datatype make_trial_type() {
    MPI_Datatype type = MPI_DATATYPE_NULL;
    PMPI_Type_contiguous(2, MPI_INT, &type);
    return type;
}

inline MPI_Op make_trial_operation() {
    MPI_Op operation = MPI_OP_NULL;
    PMPI_Op_create([](void*, void*, int*, MPI_Datatype*) {}, 1, &operation);
    return operation;
}

struct Handles {
    RecycledHandles<MPI_Datatype, make_trial_type, PMPI_Type_free> types;
    RecycledHandles<MPI_Op, make_trial_operation, PMPI_Op_free, is_removed_from_f2c_table> operations;
    LiveHandles<MPI_Comm> communicators;
    LiveHandles<MPI_File> files;
    LiveHandles<MPI_Win> windows;
};

inline Global<Handles> handles;

}  // namespace mpisafe
