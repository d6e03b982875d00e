// The typed API, as a program would use it: every receive is into a vector that is resized to the message.
#pragma once

#include <mpisafe/typed.hpp>

#include "bench/typed/backend.hpp"

namespace mpisafe::bench {

template <class T, typed::Encoding encoding>
class TypedBackend final : public Backend {
public:
    TypedBackend(Buffers<T>& buffers, const PeerInfo& peer_info, typed::Communicator& world)
        : buffers_(buffers), world_(world), peer_(peer_info.peer), window_(peer_info.window, buffers.sent) {}

    void send() override { world_.send<encoding>(buffers_.sent, peer_); }
    void receive() override { world_.receive<encoding>(buffers_.received.front(), peer_); }

    void send_window() override {
        world_.exchange(typed::sending_each<encoding>(window_, peer_));
        world_.receive(reply_, peer_);
    }

    void receive_window() override {
        world_.exchange(typed::receiving_each<encoding>(buffers_.received, peer_));
        world_.send(reply_, peer_);
    }

private:
    Buffers<T>& buffers_;
    typed::Communicator& world_;
    int peer_;
    std::vector<std::span<const T>> window_;
    int reply_ = 0;
};

}  // namespace mpisafe::bench
