#include "safety/layer/comm_create/comm_create_group.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <numeric>
#include <optional>
#include <vector>

#include "safety/layer/collectives/collective.hpp"
#include "safety/layer/comm_create/construction.hpp"
#include "safety/layer/comm_create/control_message_exchange.hpp"
#include "safety/layer/groups/constructors.hpp"
#include "safety/layer/groups/queries.hpp"
#include "safety/layer/runtime/error_handlers.hpp"
#include "safety/layer/runtime/raise_error.hpp"
#include "safety/layer/validation/thread_level.hpp"

namespace mpisafe {
namespace {

struct GroupHashMessage {
    std::uint64_t arguments_hash = 0;
    bool has_mismatch = false;

    template <class Archive>
    void serialize(Archive& archive) {
        archive(arguments_hash, has_mismatch);
    }
};

std::vector<int> translate_all_ranks(MPI_Comm handle, MPI_Group group) {
    MPI_Group communicator_group = MPI_GROUP_NULL;
    groups::register_communicator_group({}, PMPI_Comm_group(handle, &communicator_group), handle,
                                        &CommunicatorMembers::local, &communicator_group);
    std::vector<int> ranks = groups::translate_all_ranks(communicator_group, group);
    PMPI_Group_free(&communicator_group);
    return ranks;
}

// Compares the group and tag among the members by the dissemination algorithm.
class SubgroupCheck {
public:
    SubgroupCheck(const CallSite& site, Communicator& communicator, std::vector<int> ranks, int own_index, int tag)
        : site_(site),
          communicator_(communicator),
          control_messages_(site, communicator, tag),
          ranks_(std::move(ranks)),
          own_index_(own_index),
          own_message_{std::accumulate(ranks_.begin(), ranks_.end(), mix(0, tag), mix)} {}

    // Optional: sends the messages of all rounds without making progress. These messages cannot forward a mismatch.
    void start() {
        for (std::size_t distance = 1; distance < ranks_.size(); distance *= 2) send(distance);
        has_sent_ = true;
    }

    int wait_for_error() {
        for (std::size_t distance = 1; distance < ranks_.size(); distance *= 2) {
            if (!has_sent_) send(distance);
            const int source = ranks_[(own_index_ + ranks_.size() - distance) % ranks_.size()];
            const auto peer_message = control_messages_.receive<GroupHashMessage>(source);
            const bool differs = peer_message.arguments_hash != own_message_.arguments_hash;
            if (differs && !own_message_.has_mismatch && !peer_message.has_mismatch && !report_mismatch(source))
                continue;
            own_message_.has_mismatch = own_message_.has_mismatch || peer_message.has_mismatch || differs;
        }
        return own_message_.has_mismatch ? MPI_ERR_ARG : MPI_SUCCESS;
    }

private:
    void send(std::size_t distance) const {
        control_messages_.send(ranks_[(own_index_ + distance) % ranks_.size()], own_message_);
    }

    // Returns true if the finding is an error that is neither downgraded nor suppressed.
    bool report_mismatch(int source) const {
        const Lock lock;
        const bool is_error =
            reporter->report({Check::collective_arguments,
                              fmt::format("ranks {} and {} passed different groups or tags\ncommunicator {}",
                                          process->rank, communicator_.peer(source).rank, communicator_.name()),
                              site_});
        if (is_error && communicator_.are_errors_fatal()) error_handlers::abort_job(MPI_ERR_ARG);
        return is_error;
    }

    CallSite site_;
    Communicator& communicator_;
    ControlMessageExchange control_messages_;
    std::vector<int> ranks_;
    int own_index_;
    GroupHashMessage own_message_;
    bool has_sent_ = false;
};

// Returns the error class if this rank's own arguments are invalid. Leaves `check` empty if the call is unchecked.
int prepare_check(const CallSite& site, MPI_Comm handle, MPI_Group group, int tag,
                  std::optional<SubgroupCheck>& check) {
    if (const int error = validate_communicator(site, handle); error != MPI_SUCCESS || !active) return error;
    if (group == MPI_GROUP_NULL) return report_and_raise(site, handle, {MPI_ERR_GROUP, "passed a null group"});
    Communicator* communicator = [&] {
        const Lock lock;
        return communicators->find(handle);
    }();
    int own_index = MPI_UNDEFINED;
    succeeds_silently([&] { return PMPI_Group_rank(group, &own_index); });
    if (communicator == nullptr || communicator->inter || process->fault_tolerant || own_index == MPI_UNDEFINED)
        return MPI_SUCCESS;
    std::vector<int> ranks = translate_all_ranks(handle, group);
    if (std::ranges::count(ranks, MPI_UNDEFINED) != 0)
        return report_and_raise(site, handle,
                                {MPI_ERR_GROUP, "passed a group with processes from outside the communicator"});
    check.emplace(site, *communicator, std::move(ranks), own_index, tag);
    return MPI_SUCCESS;
}

}  // namespace

int create_subgroup_communicator(const CallSite& site, MPI_Comm handle, MPI_Group group, int tag, MPI_Comm* child) {
    const HandleUse use(handle);
    std::optional<SubgroupCheck> check;
    if (const int error = prepare_check(site, handle, group, tag, check)) return fail_construction(error, child);
    const auto create = [&] {
        return register_parentless_communicator(site, PMPI_Comm_create_group(handle, group, tag, child), child, handle);
    };
    if (!check) return create();
    if (pending_idups->has_idup_on_other_parent(nullptr)) return run_during_check(handle, *check, create);
    const int error_class = check->wait_for_error();
    return error_class != MPI_SUCCESS
               ? error_handlers::raise_in_communicator(handle, fail_construction(error_class, child))
               : create();
}

}  // namespace mpisafe
