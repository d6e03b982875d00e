#include "safety/layer/collectives/object_context.hpp"

#include "safety/layer/collectives/collective.hpp"

namespace mpisafe {

CommunicatorPtr create_object_context(Communicator& parent, const char* made_by) {
    return communicators->copy(
        parent, mix(mix(parent.id, parent.collective_context.collective_sequence), hash_string("object context")),
        made_by);
}

[[gnu::noinline]] int check_collective_order(Communicator& object_context, const CallSite& site, CallName name) {
    HeldCollectiveArguments collective_arguments;
    collective_arguments.make_empty(site, name, object_context);
    return BlockingCheck(*collective_arguments).wait_for_error();
}

}  // namespace mpisafe
