// Typed point-to-point messages, over any transport.
#pragma once

#include "safety/typed/api/borrowed_transfer.hpp"
#include "safety/typed/api/request.hpp"
#include "safety/typed/base/transport.hpp"
#include "safety/typed/engine/exchange_batch.hpp"

namespace mpisafe::typed {

// A message is a sequence of elements of one type: a contiguous range, or a single value. Every call may throw Error,
// after which the communicator is still usable. Only the thread that constructed a communicator may use it and its
// requests.
class Communicator {
public:
    explicit Communicator(std::unique_ptr<Transport> transport, Limits limits = {});
    Communicator(const Communicator&) = delete;
    Communicator& operator=(const Communicator&) = delete;
    virtual ~Communicator();

    [[nodiscard]] int rank() const { return rank_; }
    [[nodiscard]] int size() const { return size_; }

    // Like MPI_Send, may block until the message is received.
    template <Encoding encoding = Encoding::fastest, class T>
    void send(const T& buffer, int dest, int tag = 0) {
        using Codec = detail::CodecOf<const T, encoding>;
        if constexpr (Codec::is_sent_verbatim) {
            const std::span elements = detail::get_elements(buffer);
            if (headerless_.may_block() &&
                headerless_.try_begin_send({{dest, tag}, Codec::find_wire_type(), elements.size()})) [[likely]]
                return headerless_.transport.send({dest, tag, Channel::header}, std::as_bytes(elements));
        }
        send_by_engine<encoding>(buffer, dest, tag);
    }

    // A vector or string is resized to the message's count. Any other buffer must have exactly that count.
    template <Encoding encoding = Encoding::fastest, class T>
    Status receive(T&& buffer, int source, int tag = 0) {
        using Buffer = std::remove_reference_t<T>;
        using Codec = detail::CodecOf<Buffer, encoding>;
        if constexpr (Codec::is_sent_verbatim && !std::is_const_v<detail::ElementOf<Buffer>>) {
            const std::span elements = detail::get_elements(buffer);
            if (headerless_.may_block() && headerless_.receiver_table.guarantees(
                                               {{source, tag}, Codec::find_wire_type(), elements.size()})) [[likely]] {
                const std::size_t bytes =
                    headerless_.transport.receive({source, tag, Channel::header}, std::as_writable_bytes(elements))
                        .bytes;
                if (headerless_.try_complete_receive(elements.size_bytes(), bytes)) [[likely]]
                    return {source, tag, elements.size()};
                return resume_receive(detail::make_receive_buffer<encoding>(buffer), {source, tag, bytes});
            }
        }
        return receive_erased(detail::make_lvalue_receive_buffer<encoding, T>(buffer), source, tag);
    }

    template <class T, Encoding encoding = Encoding::fastest>
    [[nodiscard]] T receive(int source, int tag = 0) {
        detail::require_owner<T>();
        T value{};
        receive<encoding>(value, source, tag);
        return value;
    }

    template <Encoding encoding = Encoding::fastest, class T>
    auto isend(T&& buffer, int dest, int tag = 0) {
        using Owned = std::remove_cvref_t<T>;
        detail::require_owner<Owned>();
        return Request<Owned>(Owned(std::forward<T>(buffer)), [&](Owned& local) {
            return start_send(detail::make_send_buffer<encoding>(local), dest, tag);
        });
    }

    // Receives into `storage`, reusing its memory.
    template <Encoding encoding = Encoding::fastest, class T>
    Request<T> ireceive(T storage, int source, int tag = 0) {
        detail::require_owner<T>();
        return {std::move(storage),
                [&](T& local) { return start_receive(detail::make_receive_buffer<encoding>(local), source, tag); }};
    }

    template <class T, Encoding encoding = Encoding::fastest>
    Request<T> ireceive(int source, int tag = 0) {
        return ireceive<encoding>(T{}, source, tag);
    }

    // Starts the transfers of all sending() and receiving() arguments, then calls each argument that is a function.
    // Returns or throws only when all transfers are complete. Returns the statuses of the receives, in argument order.
    template <class... Parts>
    std::vector<Status> exchange(Parts... parts) {
        detail::ExchangeBatch batch(*engine_, headerless_, size_, (std::invocable<Parts&> || ...));
        const auto for_each_transfer = [&](const auto& visit) {
            const auto visit_part = [&]<class Part>(Part& part) {
                if constexpr (!std::invocable<Part&>) part.for_each_transfer(visit);
            };
            (visit_part(parts), ...);
        };
        for_each_transfer([&](const auto& buffer, int peer, int tag) { batch.validate(buffer, peer, tag); });
        batch.prepare();
        for_each_transfer([&](const auto& buffer, int peer, int tag) { batch.start(buffer, peer, tag); });
        const auto call_if_function = []<class Part>(Part& part) {
            if constexpr (std::invocable<Part&>) part();
        };
        std::exception_ptr work_error;
        try {
            (call_if_function(parts), ...);
        } catch (...) {
            work_error = std::current_exception();
        }
        return batch.finish(work_error);
    }

    // Collective. Called by the destructor or by MPI_Finalize, whichever comes first. Cancels unmatched receives,
    // discards unreceived messages to this rank, and returns their number.
    std::size_t close();

protected:
    [[nodiscard]] detail::Engine& engine() const { return *engine_; }

private:
    // Not inlined, so that the headerless path needs no stack frame.
    template <Encoding encoding, class T>
    [[gnu::noinline]] void send_by_engine(const T& buffer, int dest, int tag) {
        send_erased(detail::make_send_buffer<encoding>(buffer), dest, tag);
    }

    void send_erased(const detail::SendBuffer& buffer, int dest, int tag);
    Status receive_erased(const detail::ReceiveBuffer& buffer, int source, int tag);
    Status resume_receive(const detail::ReceiveBuffer& buffer, ReceiveInfo info);
    detail::OperationHandle start_send(const detail::SendBuffer& buffer, int dest, int tag);
    detail::OperationHandle start_receive(const detail::ReceiveBuffer& buffer, int source, int tag);

    int rank_;
    int size_;
    std::unique_ptr<detail::Engine> engine_;
    detail::HeaderlessPath& headerless_;  // owned by engine_
    int finalize_key_;
};

}  // namespace mpisafe::typed
