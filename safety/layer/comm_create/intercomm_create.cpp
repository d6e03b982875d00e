#include "safety/layer/comm_create/intercomm_create.hpp"

#include <fmt/format.h>

#include <array>
#include <optional>

#include "safety/layer/collectives/collective.hpp"
#include "safety/layer/comm_create/construction.hpp"
#include "safety/layer/comm_create/control_message_exchange.hpp"
#include "safety/layer/runtime/raise_error.hpp"
#include "safety/layer/validation/p2p_validation.hpp"

namespace mpisafe {
namespace {

struct LeaderMessage {
    int tag = 0;
    bool group_check_passed = false;

    template <class Archive>
    void serialize(Archive& archive) {
        archive(tag, group_check_passed);
    }
};

// Runs three steps: a group check of local_leader, the leaders' comparison of tags, and a group check of its result.
class IntercommCreateCheck {
public:
    IntercommCreateCheck(const CallSite& site, const IntercommCreateArguments& arguments)
        : site_(site), arguments_(arguments) {
        int rank = MPI_UNDEFINED;
        PMPI_Comm_rank(arguments.local, &rank);
        if (rank != arguments.leader) return;
        const Lock lock;
        usage_error_ = check_envelope(site, arguments.remote_leader, arguments.tag, arguments.bridge, false);
        Communicator* bridge = communicators->find(arguments.bridge);
        if (bridge != nullptr && bridge->has_peer(arguments.remote_leader))
            control_messages_.emplace(site, *bridge, arguments.tag);
    }

    bool has_usage_error() const { return usage_error_.has_value(); }

    // Optional: sends all three steps without making progress. The group then cannot learn the leader's result.
    void start() {
        for (GroupCheck& group_check : group_checks_) {
            if (prepare_group_check(group_check)) group_check.check->start();
        }
        send_leader_message(true);
        has_started_ = true;
    }

    int wait_for_error() {
        if (const int error_class = wait_for_group_check(group_checks_[0])) {
            // After a mismatch several ranks may act as the leader, so only a rank that the remote leader contacts
            // replies.
            if (!has_started_ && control_messages_ && control_messages_->try_receive_from(arguments_.remote_leader))
                send_leader_message(false);
            return error_class;
        }
        if (!has_started_) send_leader_message(true);
        if (control_messages_)
            usage_error_ = check_leader_message(control_messages_->receive<LeaderMessage>(arguments_.remote_leader));
        return wait_for_group_check(group_checks_[1]);
    }

private:
    struct GroupCheck {
        HeldCollectiveArguments collective_arguments;
        std::optional<BlockingCheck> check;
    };

    // Returns false if the local communicator is unchecked.
    bool prepare_group_check(GroupCheck& group_check) {
        const auto declare_leader = [&](CollectiveArguments& call) {
            call.rooted_at(arguments_.leader);
            call.add_usage_error(usage_error_);
        };
        if (group_check.collective_arguments.make(site_, "MPI_Intercomm_create", arguments_.local,
                                                  BufferAccessTime::at_call, declare_leader))
            group_check.check.emplace(*group_check.collective_arguments);
        return group_check.check.has_value();
    }

    int wait_for_group_check(GroupCheck& group_check) {
        return group_check.check || prepare_group_check(group_check) ? group_check.check->wait_for_error()
                                                                     : MPI_SUCCESS;
    }

    void send_leader_message(bool group_check_passed) const {
        if (control_messages_)
            control_messages_->send(arguments_.remote_leader, LeaderMessage{arguments_.tag, group_check_passed});
    }

    OptionalUsageError check_leader_message(const LeaderMessage& remote_message) const {
        if (!remote_message.group_check_passed)
            return UsageError{MPI_ERR_OTHER,
                              fmt::format("cannot complete the call: the argument check failed in the remote "
                                          "group (remote_leader={})",
                                          arguments_.remote_leader)};
        if (remote_message.tag == arguments_.tag) return std::nullopt;
        return UsageError{MPI_ERR_TAG, fmt::format("passed tag {}, but the remote leader passed tag {}", arguments_.tag,
                                                   remote_message.tag)};
    }

    CallSite site_;
    IntercommCreateArguments arguments_;
    OptionalUsageError usage_error_;
    std::optional<ControlMessageExchange> control_messages_;
    std::array<GroupCheck, 2> group_checks_;
    bool has_started_ = false;
};

}  // namespace

int create_intercommunicator(const CallSite& site, const IntercommCreateArguments& arguments, MPI_Comm* child) {
    const auto create = [&] {
        const int code = PMPI_Intercomm_create(arguments.local, arguments.leader, arguments.bridge,
                                               arguments.remote_leader, arguments.tag, child);
        return register_parentless_communicator(site, code, child, arguments.local);
    };
    if (const int error = validate_communicator(site, arguments.local)) return fail_construction(error, child);
    if (!active || process->fault_tolerant) return create();
    const HandleUse use(arguments.local);
    const Communicator* local = [&] {
        const Lock lock;
        return communicators->find(arguments.local);
    }();
    if (local != nullptr) pending_idups->wait_for(*local);
    IntercommCreateCheck check(site, arguments);
    if (pending_idups->has_idup_on_other_parent(local) && !check.has_usage_error())
        return run_during_check(arguments.local, check, create);
    const int error_class = check.wait_for_error();
    return error_class != MPI_SUCCESS
               ? error_handlers::raise_in_communicator(arguments.local, fail_construction(error_class, child))
               : create();
}

}  // namespace mpisafe
