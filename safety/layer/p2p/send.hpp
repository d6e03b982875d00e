// Sends. The payload goes to the library with the program's arguments, and its signature over the control channel.
#pragma once

#include "safety/layer/mpi/pmpi_functions.hpp"
#include "safety/layer/objects/handle_use.hpp"
#include "safety/layer/p2p/send_checksum.hpp"
#include "safety/layer/progress/blocking_wait.hpp"
#include "safety/layer/receives/overrun_guard.hpp"
#include "safety/layer/requests/eager_send_counter.hpp"
#include "safety/layer/requests/request_table.hpp"
#include "safety/layer/support/pool.hpp"
#include "safety/layer/validation/p2p_arguments.hpp"
#include "safety/layer/validation/p2p_validation.hpp"

namespace mpisafe {

enum class SendMode : std::uint8_t { standard, synchronous, buffered, ready };

// A message about to be sent.
struct SendDescriptor {
    Peer* peer;
    MatchKey match_key;
    const SignatureNode* unit;
    std::uint64_t count;
    std::uint64_t bytes;
    bool may_fail;  // although the layer has validated it

    template <class Count>
    SendDescriptor(const ResolvedHandles& objects, const SendArguments<Count>& send, SendMode mode = SendMode::standard)
        : peer(&objects.communicator->peer(send.rank)),
          match_key{objects.communicator->id, send.tag},
          unit(objects.type->signature.unit.get()),
          count(objects.type->signature.count * send.count),
          bytes(objects.type->bytes * send.count),
          may_fail(mode == SendMode::buffered || (send.count == 0 && !objects.type->is_predefined)) {}

    // Sends any signature update, then calls `start`, which passes the message to the library.
    template <class Start>
    int dispatch(const CallSite& site, Start start) const {
        peer->announce(match_key, *unit, count, site, may_fail);
        overrun_guard->before_send(*peer, bytes);
        const int code = CallContext::take_deferred_error(start());
        if (code != MPI_SUCCESS) [[unlikely]]
            retract(*peer, match_key, bytes);
        return code;
    }

private:
    static void retract(Peer& peer, MatchKey match_key, std::uint64_t bytes);
};

// Under --strict a standard send waits for its receive, which exposes a program that relies on buffering. Threaded jobs
// are exempt, since there the deadlock might not be provable.
inline bool sends_are_unbuffered() {
    return process->settings.strict && !process->any_threaded && !process->fault_tolerant;
}

// A tracked send: one that can block, is persistent, or that the program has tried to cancel. Under --strict, every
// send.
class SendRequest : public Request {
public:
    SendRequest() = default;
    template <class Count>
    SendRequest(const CallSite& site, const ResolvedHandles& objects, const SendArguments<Count>& send)
        : communicator_(objects.communicator), destination_(send.rank), tag_(send.tag) {
        claim.site = site;
        const std::uint64_t bytes = objects.type->bytes * send.count;
        if (process->settings.strict && process->are_completions_interposed && bytes != 0)
            checksum_.emplace(send.buffer, send.count, send.type, bytes);
    }

    // Call when the send starts.
    void mark_started() {
        if (checksum_) [[unlikely]]
            checksum_->take();
        in_flight_ = true;
    }
    // Libraries cannot cancel a send, but an eager one seems to allow it by completing at once. --strict keeps that.
    void complete_if_cancelled() { completes_if_cancelled_ = true; }

    // If the library does cancel the send, the receiver has a signature without a message.
    int cancel() override;
    MPI_Request get_proxy_request() override { return uses_proxy_request() ? replacement_ : handle; }
    int complete(CallContext& call, MPI_Status& status, int error) override;
    bool describe_wait(std::vector<WaitCondition>& conditions) const override;

protected:
    const Communicator& communicator() const { return *communicator_; }

private:
    CommunicatorPtr communicator_;
    int destination_ = 0;
    int tag_ = 0;
    bool in_flight_ = false;
    bool may_be_cancelled_ = false;
    bool completes_if_cancelled_ = false;
    MPI_Request replacement_ = MPI_REQUEST_NULL;
    std::optional<Checksum> checksum_;
};

class ImmediateSend final : public SendRequest, public Pooled<ImmediateSend> {
public:
    using SendRequest::SendRequest;
};

class PersistentSend final : public SendRequest {
public:
    template <class Count>
    PersistentSend(const CallSite& site, const ResolvedHandles& objects, const SendArguments<Count>& send,
                   SendMode mode)
        : SendRequest(site, objects, send),
          message_(objects, send, mode),
          unit_(message_.unit),
          footprint_(objects.type->layout().of(send.count, get_address(send.buffer))) {}
    int start(CallContext& call) override;

private:
    SendDescriptor message_;
    SignatureNodePtr unit_;
    Footprint footprint_;
};

// Completes a send request of the layer's own. `communicator` is null if the send goes unchecked.
int await_send(const CallSite& site, Communicator* communicator, int destination, int tag, MPI_Request& request);

// Whether a send may wait for its receive. Only those are tracked, for the deadlock detector.
inline bool can_block(SendMode mode, std::uint64_t bytes) {
    return mode == SendMode::synchronous || (mode != SendMode::buffered && bytes > eager_limit_bytes);
}

template <SendMode Mode, auto Function, class Count, class... Request>
int announce_and_send(const CallSite& site, const ResolvedHandles& objects, const SendArguments<Count>& send,
                      Request... request) {
    return SendDescriptor(objects, send, Mode).dispatch(site, [&] { return send.pass_to(Function, request...); });
}

template <SendMode Mode, auto Immediate, class Count>
int post_send(const CallSite& site, const ResolvedHandles& objects, const SendArguments<Count>& send,
              MPI_Request* request) {
    if (Mode == SendMode::standard && sends_are_unbuffered()) [[unlikely]]
        return announce_and_send<Mode, PmpiFunctions<Count>::issend>(site, objects, send, request);
    return announce_and_send<Mode, Immediate>(site, objects, send, request);
}

// Use under the Lock, which keeps signature updates and messages in the same order among threads.
template <SendMode Mode, auto Immediate, class Count>
int post_and_track_send(const CallSite& site, const SendArguments<Count>& send, MPI_Request* request) {
    const ResolvedHandles objects = resolve(send);
    if (!objects) return send.pass_to(Immediate, request);
    const int code = post_send<Mode, Immediate>(site, objects, send, request);
    const bool blocks = can_block(Mode, objects.type->bytes * send.count);
    // Sends that finish at once may share one handle.
    if (code == MPI_SUCCESS && (blocks || process->settings.strict) && request_table->find(*request) == nullptr) {
        auto* operation = new ImmediateSend(site, objects, send);
        operation->mark_started();
        if (!blocks && Mode == SendMode::standard && sends_are_unbuffered()) operation->complete_if_cancelled();
        request_table->add_request(*operation, *request);
    } else if (code == MPI_SUCCESS && !process->threaded) {
        eager_send_counter.started(site);
    }
    return code;
}

// The two slow paths take their arguments separately, so that a wrapper can keep them in registers.
template <SendMode Mode, auto Immediate, class Count>
[[gnu::noinline]] int isend_slow_path(const void* buffer, Count count, MPI_Datatype type, int rank, int tag,
                                      MPI_Comm communicator, MPI_Request* request, CallSite site) {
    const SendArguments<Count> send{buffer, count, type, rank, tag, communicator};
    if (const int error = validate_p2p_arguments(site, send, BufferAccessTime::at_call, request)) return error;
    if (!active) return send.pass_to(Immediate, request);
    return run_locked(site,
                      [&](CallContext& /*call*/) { return post_and_track_send<Mode, Immediate>(site, send, request); });
}

template <SendMode Mode, auto Blocking, auto Immediate, class Count>
[[gnu::noinline]] int send_slow_path(const void* buffer, Count count, MPI_Datatype type, int rank, int tag,
                                     MPI_Comm communicator, CallSite site) {
    const SendArguments<Count> send{buffer, count, type, rank, tag, communicator};
    if (const int error = validate_p2p_arguments(site, send, BufferAccessTime::at_call)) return error;
    if (!active) return send.pass_to(Blocking);
    MPI_Request request = MPI_REQUEST_NULL;
    HandleUse use;
    ResolvedHandles objects;
    const int code = run_locked(site, [&](CallContext& /*call*/) {
        if (!(objects = resolve(send))) return MPI_SUCCESS;
        if (!process->threaded && !process->settings.strict && !can_block(Mode, objects.type->bytes * count))
            return announce_and_send<Mode, Blocking>(site, objects, send);
        use.hold(objects.communicator);
        return post_send<Mode, Immediate>(site, objects, send, &request);
    });
    if (!objects) return send.pass_to(Blocking);
    if (code != MPI_SUCCESS || request == MPI_REQUEST_NULL) return code;
    return await_send(site, objects.communicator, rank, tag, request);
}

// The objects of a send that passes the cached validation and is too short to block; otherwise nothing.
template <SendMode Mode, class Count>
ResolvedHandles try_validate_eager_send(const SendArguments<Count>& send) {
    // A buffered send can fail however valid it is, and a synchronous one can always block.
    if (Mode != SendMode::standard && Mode != SendMode::ready) return {};
    const ResolvedHandles objects = try_validate_unlocked(send);
    if (!objects) [[unlikely]]
        return {};
    const std::uint64_t bytes = objects.type->bytes * send.count;
    if (bytes <= OverrunGuard::self_eager_limit_bytes) [[likely]]
        return objects;
    const bool is_long =
        bytes > eager_limit_bytes || overrun_guard->is_long(*objects.communicator->find_peer(send.rank), bytes);
    return is_long ? ResolvedHandles{} : objects;
}

template <class Count>
bool count_if_inferred(const CallSite& site, const ResolvedHandles& objects, const SendArguments<Count>& send) {
    return objects.communicator->find_peer(send.rank)->sent.extend(
        {objects.communicator->id, send.tag}, objects.type->node_key, objects.type->signature.count * send.count, site);
}

template <auto Function, class Count, class... Request>
[[gnu::noinline, gnu::flatten]] int announce_and_send_eager(const void* buffer, Count count, MPI_Datatype type,
                                                            int rank, int tag, MPI_Comm communicator, CallSite site,
                                                            Request... request) {
    const SendArguments<Count> send{buffer, count, type, rank, tag, communicator};
    const int code = announce_and_send<SendMode::standard, Function>(site, resolve(send), send, request...);
    if (sizeof...(request) != 0 && code == MPI_SUCCESS) eager_send_counter.started(site);
    return code;
}

template <SendMode Mode, auto Immediate, class Count>
int start_send(const CallSite& site, const SendArguments<Count>& send, MPI_Request* request) {
    const ResolvedHandles objects = try_validate_eager_send<Mode>(send);
    if (!objects || request == nullptr) [[unlikely]]
        return send.pass_to(isend_slow_path<Mode, Immediate, Count>, request, site);
    if (!count_if_inferred(site, objects, send)) [[unlikely]]
        return send.pass_to(announce_and_send_eager<Immediate, Count, MPI_Request*>, site, request);
    eager_send_counter.started(site);
    return send.pass_to(Immediate, request);
}

template <SendMode Mode, auto Blocking, auto Immediate, class Count>
int blocking_send(const CallSite& site, const SendArguments<Count>& send) {
    const ResolvedHandles objects = try_validate_eager_send<Mode>(send);
    if (!objects) [[unlikely]]
        return send.pass_to(send_slow_path<Mode, Blocking, Immediate, Count>, site);
    if (!count_if_inferred(site, objects, send)) [[unlikely]]
        return send.pass_to(announce_and_send_eager<Blocking, Count>, site);
    return send.pass_to(Blocking);
}

template <SendMode Mode, auto Initialize, class Count>
int persistent_send(const CallSite& site, const SendArguments<Count>& send, MPI_Request* request) {
    if (const int error = validate_p2p_arguments(site, send, BufferAccessTime::at_start, request)) return error;
    const int code = send.pass_to(Initialize, request);
    if (!active || code != MPI_SUCCESS) return code;
    const Lock lock;
    if (const ResolvedHandles objects = resolve(send))
        request_table->add_persistent(*new PersistentSend(site, objects, send, Mode), *request);
    return code;
}

}  // namespace mpisafe
