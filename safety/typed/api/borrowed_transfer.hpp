// The arguments of Communicator::exchange(). A BorrowedTransfer cannot be copied or moved, so it can be passed only in
// the expression that creates it, and its buffer outlives the call.
#pragma once

#include "safety/typed/base/error.hpp"
#include "safety/typed/encodings/codec.hpp"

namespace mpisafe::typed {
namespace detail {

// `for_each_transfer(visit)` calls visit(SendBuffer or ReceiveBuffer, peer, tag) for each message.
template <class ForEachTransfer>
struct [[nodiscard]] BorrowedTransfer {
    explicit BorrowedTransfer(ForEachTransfer function) : for_each_transfer(std::move(function)) {}
    BorrowedTransfer(BorrowedTransfer&&) = delete;

    ForEachTransfer for_each_transfer;
};

template <class Erased>
auto make_transfer(Erased buffer, int peer, int tag) {
    return BorrowedTransfer([=](const auto& visit) { visit(buffer, peer, tag); });
}

template <class Buffers, class Peers, class Erase>
auto make_transfers(Buffers& buffers, const Peers& peers, int tag, Erase erase) {
    static_assert(std::is_lvalue_reference_v<std::ranges::range_reference_t<Buffers>> ||
                      View<std::ranges::range_reference_t<Buffers>>,
                  "mpisafe: exchange() cannot borrow from a range whose elements are temporaries");
    if constexpr (std::ranges::range<Peers>) {
        if (std::ranges::distance(peers) != std::ranges::distance(buffers)) {
            throw Error(Fault::invalid_argument,
                        "the range of ranks has " + std::to_string(std::ranges::distance(peers)) +
                            " elements, but `buffers` has " + std::to_string(std::ranges::distance(buffers)));
        }
    }
    return BorrowedTransfer([&buffers, &peers, tag, erase](const auto& visit) {
        if constexpr (std::ranges::range<Peers>) {
            auto peer = std::ranges::begin(peers);
            for (auto&& buffer : buffers) visit(erase(buffer), *peer++, tag);
        } else {
            for (auto&& buffer : buffers) visit(erase(buffer), peers, tag);
        }
    });
}

}  // namespace detail

template <Encoding encoding = Encoding::fastest, class T>
auto sending(const T& buffer, int dest, int tag = 0) {
    return detail::make_transfer(detail::make_send_buffer<encoding>(buffer), dest, tag);
}

template <Encoding encoding = Encoding::fastest, class T>
auto receiving(T&& buffer, int source, int tag = 0) {
    return detail::make_transfer(detail::make_lvalue_receive_buffer<encoding, T>(buffer), source, tag);
}

// Sends each element of `buffers` as one message. `dest` is one rank, or a range with a rank for each buffer.
template <Encoding encoding = Encoding::fastest, std::ranges::forward_range Buffers, class Peers>
auto sending_each(Buffers&& buffers, const Peers& dest, int tag = 0) {
    return detail::make_transfers(buffers, dest, tag,
                                  [](const auto& buffer) { return detail::make_send_buffer<encoding>(buffer); });
}

template <Encoding encoding = Encoding::fastest, std::ranges::forward_range Buffers, class Peers>
auto receiving_each(Buffers&& buffers, const Peers& source, int tag = 0) {
    return detail::make_transfers(buffers, source, tag,
                                  [](auto& buffer) { return detail::make_receive_buffer<encoding>(buffer); });
}

}  // namespace mpisafe::typed
