// Checks and runs blocking and nonblocking collectives. In every template, `declare` fills in a CollectiveArguments and
// `run` calls the library.
#pragma once

#include <optional>
#include <vector>

#include "safety/layer/collectives/collective_argument_cache.hpp"
#include "safety/layer/collectives/mismatch_reporter.hpp"
#include "safety/layer/collectives/pending_idups.hpp"
#include "safety/layer/completion/freed_requests.hpp"
#include "safety/layer/progress/blocking_wait.hpp"
#include "safety/layer/requests/request_table.hpp"
#include "safety/layer/runtime/call_context.hpp"
#include "safety/layer/runtime/lock.hpp"
#include "safety/layer/runtime/raise_error.hpp"
#include "safety/layer/support/pool.hpp"
#include "safety/layer/validation/thread_level.hpp"

namespace mpisafe {

// The digest exchange of a blocking collective. Use without the Lock.
class BlockingCheck {
public:
    explicit BlockingCheck(const CollectiveArguments& collective_arguments)
        : collective_arguments_(collective_arguments) {}

    // Optional: sends this rank's digest without making progress in the library.
    void start();
    // Returns MPI_SUCCESS, an error class or MismatchReporter::downgraded_or_suppressed.
    int wait();
    // Returns MPI_SUCCESS or an error class. Runs no error handler.
    int wait_for_error() {
        const int outcome = wait();
        return outcome == MismatchReporter::downgraded_or_suppressed ? MPI_SUCCESS : outcome;
    }

private:
    const CollectiveArguments& collective_arguments_;
    std::optional<DigestExchange> digest_exchange_;
};

// Returns null if collectives on `handle` are unchecked. Use under the Lock.
inline Communicator* find_checked_communicator(MPI_Comm handle) {
    Communicator* communicator = communicators->find(handle);
    if (communicator != nullptr && !process->fault_tolerant) [[likely]]
        return communicator;
    if (communicator != nullptr) ++communicator->collective_context.collective_sequence;  // child ids derive from it
    ++process->unchecked;
    return nullptr;
}

// Use under the Lock.
template <class Declare>
CollectiveArgumentsPtr make_collective_arguments(Communicator& communicator, const CallSite& site, CallName name,
                                                 BufferAccessTime access, Declare declare) {
    auto* collective_arguments = new CollectiveArguments(communicator, site, name);
    declare(*collective_arguments);
    collective_arguments->complete(access);
    return collective_arguments;
}

// Owns a CollectiveArguments that is created and destroyed under the Lock, and used without it.
class HeldCollectiveArguments {
public:
    HeldCollectiveArguments() = default;
    HeldCollectiveArguments(const HeldCollectiveArguments&) = delete;
    HeldCollectiveArguments& operator=(const HeldCollectiveArguments&) = delete;
    [[gnu::noinline]] ~HeldCollectiveArguments() {
        const Lock lock;
        collective_arguments_.reset();
    }

    // Returns false if the call is unchecked.
    template <class Declare>
    bool make(const CallSite& site, CallName name, MPI_Comm handle, BufferAccessTime access, Declare declare) {
        const Lock lock;
        Communicator* communicator = find_checked_communicator(handle);
        if (communicator == nullptr) return false;
        collective_arguments_ = make_collective_arguments(*communicator, site, name, access, declare);
        if (process->threaded) collective_arguments_->hold_handles(use_);
        return true;
    }
    void make_empty(const CallSite& site, CallName name, Communicator& communicator) {
        const Lock lock;
        collective_arguments_ = new CollectiveArguments(communicator, site, name);
    }
    const CollectiveArguments& operator*() const { return *collective_arguments_; }

private:
    HandleUse use_;
    CollectiveArgumentsPtr collective_arguments_;
};

// Returns the result of BlockingCheck::wait().
template <class Declare>
[[gnu::noinline]] int get_check_outcome(const CallSite& site, CallName name, MPI_Comm handle, BufferAccessTime access,
                                        Declare declare) {
    HeldCollectiveArguments collective_arguments;
    return collective_arguments.make(site, name, handle, access, declare) ? BlockingCheck(*collective_arguments).wait()
                                                                          : MPI_SUCCESS;
}

// Returns MPI_SUCCESS or an error class. Runs no error handler.
template <class Declare>
int check_collective(const CallSite& site, CallName name, MPI_Comm handle, BufferAccessTime access, Declare declare) {
    const int outcome = get_check_outcome(site, name, handle, access, declare);
    return outcome == MismatchReporter::downgraded_or_suppressed ? MPI_SUCCESS : outcome;
}

template <class Run>
int check_and_run(const CollectiveArguments& collective_arguments, Run run) {
    if (const int error_class = BlockingCheck(collective_arguments).wait_for_error()) [[unlikely]]
        return error_handlers::raise_in_communicator(collective_arguments.communicator().handle, error_class);
    const int code = run();
    freed_requests->poll();
    return code;
}

template <std::size_t Length, class Declare, class Run>
[[gnu::noinline]] int check_and_run_uncached(const CallSite& site, CallName name, MPI_Comm handle, Declare declare,
                                             Run run, const CollectiveArgumentCache::Key& key) {
    if (const int error = validate_communicator(site, handle)) return error;
    HeldCollectiveArguments collective_arguments;
    if (!active || !collective_arguments.make(site, name, handle, BufferAccessTime::at_call, declare)) return run();
    return check_and_run(*collective_arguments, [&] {
        collective_argument_cache->insert<Length>(key, *collective_arguments);
        return run();
    });
}

// `arguments` are the MPI call's arguments that precede the communicator. They form the cache key.
template <class Declare, class Run, class... Arguments>
int blocking_collective(const CallSite& site, CallName name, Declare declare, Run run, MPI_Comm handle,
                        Arguments... arguments) {
    constexpr std::size_t length = 3 + sizeof...(Arguments);
    const CollectiveArgumentCache::Key key = CollectiveArgumentCache::make_key(site, name, handle, arguments...);
    const CollectiveArguments* cached =
        is_last_caller_thread() ? collective_argument_cache->find<length>(key) : nullptr;
    if (cached == nullptr) return check_and_run_uncached<length>(site, name, handle, declare, run, key);
    return check_and_run(*cached, run);
}

// Runs a constructor between the start and the completion of `check`; pending_idups.hpp explains why.
template <class Check, class Run>
int run_during_check(MPI_Comm handle, Check& check, Run run) {
    check.start();
    const int code = run();
    const int error_class = check.wait_for_error();
    return error_class != MPI_SUCCESS ? error_handlers::raise_in_communicator(handle, error_class) : code;
}

// For a collective that creates an object. A failed check sets `*new_handle` to `null_handle`.
template <class Object, class Declare, class Run>
int creating_collective(const CallSite& site, CallName name, MPI_Comm handle, Object* new_handle, Object null_handle,
                        Declare declare, Run run) {
    const auto fail = [&](int error_class) {
        if (new_handle != nullptr) *new_handle = null_handle;
        return error_class;
    };
    const auto declare_all = [&](CollectiveArguments& call) {
        if (new_handle == nullptr) call.add_usage_error(make_null_pointer_error("new handle"));
        declare(call);
    };
    if (const int error = validate_communicator(site, handle)) return fail(error);
    HeldCollectiveArguments collective_arguments;
    if (!active || !collective_arguments.make(site, name, handle, BufferAccessTime::at_start, declare_all))
        return run();
    const Communicator& parent = (*collective_arguments).communicator();
    BlockingCheck check(*collective_arguments);
    if (pending_idups->has_idup_on_other_parent(&parent) && !(*collective_arguments).has_usage_error()) {
        pending_idups->wait_for(parent);
        return run_during_check(handle, check, run);
    }
    if (const int error_class = check.wait_for_error())
        return error_handlers::raise_in_communicator(handle, fail(error_class));
    pending_idups->wait_for(parent);
    return run();
}

// Call after a persistent collective has been created. Returns `code`.
int track_persistent_collective(int code);

// The request of a nonblocking collective. It is incomplete until the digest exchange completes. After a mismatch the
// library's request may never complete, so it is abandoned and replaced with a completed request.
class CollectiveRequest : public Request {
public:
    explicit CollectiveRequest(CollectiveArgumentsPtr arguments)
        : collective_arguments(*arguments), owned_arguments_(std::move(arguments)) {
        claim.site = collective_arguments.site();
    }

    void start_exchange();
    // Alternative to start_exchange(), called before the library starts the collective. Returns false if starting it
    // would be unsafe.
    bool start_exchange_and_check_safety();
    // Alternative to start_exchange(). All ranks must make the same choice.
    void skip_check();
    // Passes the library's `*request`, if any, and this object to the request table. Returns the MPI call's result.
    int track_request(int code, MPI_Request* request);

    // Alternative to track_request() for a collective that was not started in the library.
    int track_without_starting(MPI_Request* request);

    MPI_Request get_proxy_request() override;
    int complete(CallContext& call, MPI_Status& status, int error) override;
    bool describe_wait(std::vector<WaitCondition>& conditions) const override;

    const CollectiveArguments& collective_arguments;

private:
    CollectiveArgumentsPtr owned_arguments_;
    std::optional<DigestExchange> digest_exchange_;
    std::optional<int> outcome_;
    int error_at_start_ = MPI_SUCCESS;
    MPI_Request replacement_ = MPI_REQUEST_NULL;
};

class NonblockingCollectiveRequest final : public CollectiveRequest, public Pooled<NonblockingCollectiveRequest> {
public:
    using CollectiveRequest::CollectiveRequest;
};

// Returns null if the call is invalid or unchecked; `code` receives the error class or MPI_SUCCESS.
template <std::size_t Length, class Declare>
[[gnu::noinline]] NonblockingCollectiveRequest* create_nonblocking_request(const CallSite& site, CallName name,
                                                                           MPI_Comm handle, const MPI_Request* request,
                                                                           Declare declare,
                                                                           const CollectiveArgumentCache::Key& key,
                                                                           int& code) {
    if ((code = validate_communicator(site, handle)) != MPI_SUCCESS || !active) return nullptr;
    if (request == nullptr) {
        code = report_and_raise(site, handle, make_null_pointer_error("request"));
        return nullptr;
    }
    const Lock lock;
    Communicator* communicator = find_checked_communicator(handle);
    if (communicator == nullptr) return nullptr;
    auto* collective_request = new NonblockingCollectiveRequest(
        make_collective_arguments(*communicator, site, name, BufferAccessTime::at_call, declare));
    collective_argument_cache->insert<Length>(key, collective_request->collective_arguments);
    if (process->threaded && collective_request->collective_arguments.has_user_defined_op()) expect_callbacks();
    return collective_request;
}

NonblockingCollectiveRequest* create_cached_nonblocking_request(const CollectiveArguments& collective_arguments);

template <class Declare, class Run, class... Arguments>
int immediate_collective(const CallSite& site, CallName name, Declare declare, Run run, MPI_Request* request,
                         MPI_Comm handle, Arguments... arguments) {
    constexpr std::size_t length = 3 + sizeof...(Arguments);
    const CollectiveArgumentCache::Key key = CollectiveArgumentCache::make_key(site, name, handle, arguments...);
    const CollectiveArguments* cached =
        is_last_caller_thread() && request != nullptr ? collective_argument_cache->find<length>(key) : nullptr;
    int code = MPI_SUCCESS;
    NonblockingCollectiveRequest* collective_request =
        cached != nullptr ? create_cached_nonblocking_request(*cached)
                          : create_nonblocking_request<length>(site, name, handle, request, declare, key, code);
    if (collective_request == nullptr) return code != MPI_SUCCESS ? code : run();
    return run_locked(site, [&](CallContext& /*call*/) {
        if (!collective_request->start_exchange_and_check_safety() && !may_downgrade_unsafe_start())
            return collective_request->track_without_starting(request);
        return collective_request->track_request(CallContext::take_deferred_error(poll_unlocked(run)), request);
    });
}

}  // namespace mpisafe
