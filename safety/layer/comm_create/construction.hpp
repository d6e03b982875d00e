// Checks communicator constructors, and registers the new communicators.
#pragma once

#include <optional>

#include "safety/layer/collectives/collective.hpp"
#include "safety/layer/objects/handle_registration.hpp"
#include "safety/layer/objects/rank_map_cache.hpp"

namespace mpisafe {

inline int register_communicator_handle(const CallSite& site, int code, const MPI_Comm* child) {
    return register_handle(&Handles::communicators, site, code, child, MPI_COMM_NULL);
}

enum class Members : std::uint8_t { as_parent, chosen };

// What a new communicator inherits from `parent`, captured once the constructor's digest exchange has started. The
// child is unchecked if the parent is.
class ChildCommunicatorInfo {
public:
    ChildCommunicatorInfo(const CallSite& site, MPI_Comm parent, Members members);
    // Returns null if `child` is unchecked or MPI_COMM_NULL.
    Communicator* register_child(MPI_Comm child) const;

private:
    std::optional<std::uint64_t> id_;
    const char* constructor_name_;
    bool ordered_as_world_ = false;
    bool may_have_threads_ = false;
    std::optional<CommunicatorMembers> inherited_members_;
};

// Collective over a new intercommunicator: creates the merged intracommunicator on which its digests are reduced. Call
// without the Lock.
void merge_if_needed(Communicator* communicator);

template <class Declare, class Create>
int construct(const CallSite& site, CallName name, MPI_Comm parent, Members members, MPI_Comm* child, Declare declare,
              Create create) {
    return creating_collective(site, name, parent, child, MPI_COMM_NULL, declare, [&] {
        if (!active) return create();
        const ChildCommunicatorInfo child_info(site, parent, members);
        const int code = create();
        if (code == MPI_SUCCESS) merge_if_needed(child_info.register_child(*child));
        return register_communicator_handle(site, code, child);
    });
}

// For a constructor that has no parent common to all members.
int register_parentless_communicator(const CallSite& site, int code, const MPI_Comm* child,
                                     MPI_Comm origin = MPI_COMM_NULL);

// Sets `*child` to MPI_COMM_NULL and returns `error`.
int fail_construction(int error, MPI_Comm* child);

// The request of MPI_Comm_idup. The new communicator must not be used until the request completes.
class CommIdupRequest final : public CollectiveRequest {
public:
    CommIdupRequest(Communicator& parent, const CallSite& site, CallName name);
    ~CommIdupRequest() override;

    int track_request(int code, const MPI_Comm* child, MPI_Request* request);
    MPI_Request get_proxy_request() override;
    int complete(CallContext& call, MPI_Status& status, int error) override;

private:
    std::optional<ChildCommunicatorInfo> child_info_;
    MPI_Comm child_ = MPI_COMM_NULL;
    MPI_Comm merged_ = MPI_COMM_NULL;
    MPI_Request merged_request_ = MPI_REQUEST_NULL;
};

template <class Start>
int start_comm_idup(const CallSite& site, CallName name, MPI_Comm parent, MPI_Comm* child, MPI_Request* request,
                    Start start) {
    if (const int error = validate_communicator(site, parent)) return error;
    if (!active) return start();
    const HandleUse use(parent);
    CommIdupRequest* idup_request = nullptr;
    {
        const Lock lock;
        if (Communicator* communicator = find_checked_communicator(parent))
            idup_request = new CommIdupRequest(*communicator, site, name);
    }
    const int code = start();  // runs the attribute copy callbacks
    if (idup_request == nullptr) return code;
    const Lock lock;
    return register_communicator_handle(site, idup_request->track_request(code, child, request), child);
}

}  // namespace mpisafe
