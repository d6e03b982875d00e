// The base class of the requests that the layer tracks, and the table that finds them by handle. Used under the Lock.
#pragma once

#include <mpi.h>

#include <vector>

#include "safety/layer/progress/wait_condition.hpp"
#include "safety/layer/runtime/call_context.hpp"
#include "safety/layer/runtime/request_status.hpp"
#include "safety/layer/support/intrusive_hash_index.hpp"
#include "safety/layer/validation/pending_receive_buffers.hpp"

namespace mpisafe {

class Request : public HashIndexHook, public BufferUser {
public:
    Request() { claim.owner = this; }
    Request(const Request&) = delete;
    Request& operator=(const Request&) = delete;
    virtual ~Request() {
        set_uses_proxy_request(false);
        release_buffer();
    }

    // Starts a persistent request.
    virtual int start(CallContext& /*call*/) { return PMPI_Start(&handle); }
    // May release the Lock, after which another thread may have destroyed this object.
    virtual int cancel() {
        MPI_Request request = handle;
        const Unlock unlock;
        return PMPI_Cancel(&request);
    }

    // If uses_proxy_request(), the handle that the library tests in place of the program's. That lets the layer decide
    // when the request completes. May release the Lock.
    virtual MPI_Request get_proxy_request() { return handle; }

    // Tests the request without completing it. Only for the thread that waits on it. May release the Lock.
    virtual bool is_finished() {
        MPI_Request request = get_proxy_request();
        return poll_unlocked([&] { return has_finished(request); });
    }
    bool has_received() override { return !is_in_library && has_finished(handle); }

    // Stores the library's result. A call on several requests does this for all before it calls complete() on any.
    virtual void record_status(const MPI_Status& /*status*/, int /*error*/) {}
    // Replaces record_status() if the library has freed a failed request without returning its status.
    virtual void record_lost_status() {}
    // Runs the checks, and returns the request's error code. `error` is the library's.
    virtual int complete(CallContext& /*call*/, MPI_Status& /*status*/, int error) { return error; }

    // Appends the events that would complete the request. Returns false if they are unknown.
    virtual bool describe_wait(std::vector<WaitCondition>& /*conditions*/) const { return false; }

    // The communicator of a receive, or null for any other request.
    virtual const Communicator* receives_on() const { return nullptr; }

    // Whether this is a receive that has matched, or may match, a message with this envelope.
    virtual bool may_take(std::uint64_t /*communicator*/, int /*source*/, int /*tag*/) const { return false; }

    // Whether this is a receive that has matched such a message, which the sender's SignatureDecoder has not consumed
    // yet.
    virtual bool has_uncounted(std::uint64_t /*communicator*/, int /*source*/, int /*tag*/) { return false; }

    // The call that created the request. Empty if the request is unchecked.
    const CallSite& site() const { return claim.site; }
    // Removes the buffer from PendingReceiveBuffers.
    void release_buffer() { pending_receive_buffers->release(claim); }

    bool uses_proxy_request() const { return uses_proxy_request_; }
    static bool any_uses_proxy_request() { return proxy_request_count_ != 0; }

    MPI_Request handle = MPI_REQUEST_NULL;
    bool persistent = false;
    bool running = true;
    // Testing a generalized request runs its callbacks, so only the program's own call may test it.
    bool is_generalized = false;
    // A wait or test call has passed the handle to the library, which may have freed and reused it.
    bool is_in_library = false;

protected:
    OwnedBuffer claim;

    void set_uses_proxy_request(bool uses_proxy_request) {
        if (uses_proxy_request == uses_proxy_request_) return;
        uses_proxy_request_ = uses_proxy_request;
        proxy_request_count_ += uses_proxy_request ? 1 : -1;
    }

private:
    bool uses_proxy_request_ = false;
    static inline int proxy_request_count_ = 0;
};

// Finds requests by handle. For a matched probe, the handle is the MPI_Message.
template <class Handle, class Item, Handle Item::*Key>
class RequestIndex {
public:
    bool empty() const { return buckets_.empty(); }
    void add(Item& item) { buckets_.append(item, fibonacci_hash(item.*Key)); }
    void remove(Item& item) { buckets_.erase(item); }

    template <class Predicate>
    bool any_of(Predicate predicate) {
        return buckets_.any_of(predicate);
    }

    Item* find(Handle handle) {
        return find_if(handle, [](const Item& item) { return !item.is_in_library; });
    }
    Item* find_running(Handle handle) {
        return find_if(handle, [](const Item& item) { return item.running && !item.is_in_library; });
    }
    // Also finds a request that another thread is waiting on.
    Item* find_for_cancel(Handle handle) {
        Item* item = find(handle);
        return item != nullptr ? item : find_if(handle, [](const Item& /*item*/) { return true; });
    }

private:
    template <class Predicate>
    Item* find_if(Handle handle, Predicate predicate) {
        for (Request& operation : buckets_[fibonacci_hash(handle)]) {
            Item& item = static_cast<Item&>(operation);
            if (item.*Key == handle && predicate(item)) return &item;
        }
        return nullptr;
    }

    IntrusiveHashIndex<Request> buckets_;
};

// Owns the requests that have been added to it.
class RequestTable : public RequestIndex<MPI_Request, Request, &Request::handle> {
public:
    RequestTable();

    void add_request(Request& operation, MPI_Request handle) {
        operation.handle = handle;
        add(operation);
    }

    void add_persistent(Request& operation, MPI_Request handle) {
        operation.persistent = true;
        operation.running = false;
        add_request(operation, handle);
    }

    // MPI_Start. `start_untracked` starts a request that is not in the table.
    int start(CallContext& call, MPI_Request* handle, int (*start_untracked)(MPI_Request*));

    void destroy(Request& operation) {
        remove(operation);
        delete &operation;
    }

    // Libraries return one shared, completed request for all collectives that have nothing to do. This replaces it with
    // a unique handle, which can serve as a key.
    void make_unique(MPI_Request& request) const {
        if (request == shared_) [[unlikely]]
            request = make_unique_completed_request();
    }

    // Proxy requests: one that never completes, and new ones that are already complete.
    MPI_Request never() const { return never_completing_; }
    static MPI_Request completed();
    static MPI_Request make_unique_completed_request();

    void finish();

private:
    MPI_Request never_completing_ = MPI_REQUEST_NULL;
    MPI_Request shared_ = MPI_REQUEST_NULL;
};

inline Global<RequestTable> request_table;

}  // namespace mpisafe
