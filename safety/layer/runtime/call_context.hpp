// Tracks the MPI call in progress on each thread, and defers its errors.
#pragma once

#include <mpi.h>

#include <optional>
#include <utility>

#include "safety/core/platform/call_site.hpp"
#include "safety/layer/runtime/lock.hpp"

// The CallSite of the program's call. Use only directly inside a wrapper.
#define MPISAFE_CALLER (::mpisafe::CallSite{__func__, __builtin_return_address(0)})

namespace mpisafe {

// Where an error that the layer has found is raised.
struct ErrorTarget {
    MPI_Comm communicator;  // null if the program has freed it
    bool is_fatal;
};

// One MPI call in progress. Errors from the library or the layer are deferred until finish(), so that the error handler
// runs once, after the finding is written, and outside the Lock.
class CallContext {
public:
    explicit CallContext(const CallSite& site) : site_(site), outer_(current_) { current_ = this; }
    ~CallContext() { current_ = outer_; }
    CallContext(const CallContext&) = delete;
    CallContext& operator=(const CallContext&) = delete;

    const CallSite& site() const { return site_; }
    static const CallContext* current() { return current_; }

    // Records an error for which a finding was written. It takes precedence over the library's error.
    void fail(const ErrorTarget& target, int error_class);

    void replace_error(int code) {
        if (error_) error_->code = code;
    }
    bool has_finding() const { return error_ && error_->found_by_layer; }

    // Runs the error handler if `code` is an error. Returns the call's return value.
    int finish(int code) {
        code = take_deferred_error(code);
        if (code != MPI_SUCCESS) [[unlikely]]
            return raise(code);
        return code;
    }

    // Wrap each PMPI call in this. MPICH 5 returns MPI_SUCCESS once a handler has returned, so this returns the
    // deferred error in place of `code`.
    static int take_deferred_error(int code) {
#ifndef OPEN_MPI
        if (current_ != nullptr && current_->deferred_code_ != MPI_SUCCESS) [[unlikely]] {
            const int deferred_code = std::exchange(current_->deferred_code_, MPI_SUCCESS);
            if (code == MPI_SUCCESS) {
                current_->library_returned_success_ = true;
                return deferred_code;
            }
        }
#endif
        return code;
    }

    // For the layer's error handler. Returns true if this thread has a CallContext, which will raise the error.
    static bool defer_error(MPI_Comm communicator, int code);

private:
    struct Error {
        MPI_Comm communicator;  // null if the program has freed it
        int code;
        bool found_by_layer;
        bool is_fatal;
    };

    int raise(int code);

    CallSite site_;
    CallContext* outer_;
    std::optional<Error> error_;
    int deferred_code_ = MPI_SUCCESS;
    bool library_returned_success_ = false;
    [[gnu::tls_model("initial-exec")]] static inline thread_local CallContext* current_ = nullptr;
};

// Runs `action(call)` under the Lock, and any error handler after it.
template <class Action>
int run_locked(const CallSite& site, Action action) {
    CallContext call(site);
    int code = MPI_SUCCESS;
    {
        const Lock lock;
        code = action(call);
    }
    return call.finish(code);
}

// Runs an internal `query` on one of the program's handles. If the handle is invalid, no error handler runs.
template <class Query>
bool succeeds_silently(Query query) {
    const CallContext call{CallSite()};
    return CallContext::take_deferred_error(query()) == MPI_SUCCESS;
}

}  // namespace mpisafe
