#include "safety/typed/engine/engine.hpp"

#include "safety/typed/engine/shutdown.hpp"

namespace mpisafe::typed::detail {

Engine::Engine(std::unique_ptr<Transport> transport, Limits limits) : context_(*this, std::move(transport), limits) {
    context_.progress->add_transport(*context_.transport);
}

Engine::~Engine() { close(); }

void Engine::advance(Operation& operation) {
    try {
        if (operation.stage == Stage::sending) {
            sender_.advance(operation);
        } else {
            receiver_.advance(operation);
        }
    } catch (...) {
        context_.progress->fail(operation, std::current_exception());
    }
}

std::size_t Engine::close() {
    if (!context_.is_open()) return 0;
    receiver_.cancel_all("the communicator was closed before a message arrived");
    const std::size_t discarded_count = drain_user_messages(context_, receiver_);
    drain_control_messages(context_, receiver_.sent_reply_count() + types_.compute_definition_balance());
    context_.headerless.sender_table.cancel_and_clear();
    context_.headerless.receiver_table.clear();
    context_.peer_count = 0;
    context_.progress->remove_transport(*context_.transport);
    context_.transport.reset();
    return discarded_count;
}

}  // namespace mpisafe::typed::detail
