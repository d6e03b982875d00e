// The protocol engine of one communicator. It owns a Sender, a Receiver and the TypeRegistry that both use.
#pragma once

#include "safety/typed/base/error.hpp"
#include "safety/typed/engine/receiver.hpp"
#include "safety/typed/engine/sender.hpp"

namespace mpisafe::typed::detail {

class Engine {
public:
    Engine(std::unique_ptr<Transport> transport, Limits limits);
    Engine(const Engine&) = delete;
    Engine& operator=(const Engine&) = delete;
    ~Engine();

    EngineContext& context() { return context_; }
    Sender& sender() { return sender_; }
    Receiver& receiver() { return receiver_; }

    // Neither throws; a failure is stored in `operation`.
    void advance(Operation& operation);
    void cancel(Operation& operation) { receiver_.cancel(operation, "the receive was cancelled"); }

    // Collective. Returns the number of messages to this rank that were never received.
    std::size_t close();

private:
    EngineContext context_;
    TypeRegistry types_{context_};
    Sender sender_{context_, types_};
    Receiver receiver_{context_, types_};
};

}  // namespace mpisafe::typed::detail
