#include "safety/layer/comm_create/construction.hpp"

#include <utility>

#include "safety/layer/mpi/quirks.hpp"

namespace mpisafe {

ChildCommunicatorInfo::ChildCommunicatorInfo(const CallSite& site, MPI_Comm parent, Members members)
    : constructor_name_(site.function) {
    const Lock lock;
    if (const Communicator* parent_communicator = communicators->find(parent)) {
        may_have_threads_ = parent_communicator->may_have_threads;
        id_ = mix(parent_communicator->id, parent_communicator->collective_context.collective_sequence);
        ordered_as_world_ = parent_communicator->ordered_as_world && members == Members::as_parent;
        if (members == Members::as_parent) inherited_members_ = rank_map_cache->of(parent);
    }
}

Communicator* ChildCommunicatorInfo::register_child(MPI_Comm child) const {
    if (!id_ || child == MPI_COMM_NULL) return nullptr;
    if (inherited_members_) {
        rank_map_cache->set(child, *inherited_members_);
    } else {
        rank_map_cache->exchange(child);
    }
    const Lock lock;
    Communicator& communicator =
        communicators->register_communicator(child, *id_, constructor_name_, ordered_as_world_);
    communicator.may_have_threads = may_have_threads_;
    return &communicator;
}

void merge_if_needed(Communicator* communicator) {
    if (communicator == nullptr || !communicator->inter || communicator->collective_context.direct ||
        process->fault_tolerant)
        return;
    MPI_Comm merged = MPI_COMM_NULL;
    PMPI_Intercomm_merge(communicator->handle, communicator->in_first_group() ? 0 : 1, &merged);
    const Lock lock;
    communicator->collective_context.set_merged(*communicator, merged);
}

int register_parentless_communicator(const CallSite& site, int code, const MPI_Comm* child, MPI_Comm origin) {
    // In a fault-tolerant job, the collective that chooses the id could fail on some ranks and succeed on others.
    if (active && !process->fault_tolerant && code == MPI_SUCCESS && *child != MPI_COMM_NULL) {
        merge_if_needed(communicators->register_with_common_id(*child, site.function, origin));
    }
    return register_communicator_handle(site, code, child);
}

int fail_construction(int error, MPI_Comm* child) {
    if (child != nullptr) *child = MPI_COMM_NULL;
    return error;
}

CommIdupRequest::CommIdupRequest(Communicator& parent, const CallSite& site, CallName name)
    : CollectiveRequest(make_collective_arguments(parent, site, name, BufferAccessTime::at_start,
                                                  [](CollectiveArguments& /*call*/) {})) {
    // In Open MPI, a reduction of digests could be mismatched with the steps of an earlier MPI_Comm_idup.
    if (is_open_mpi && !parent.collective_context.direct) {
        skip_check();
    } else {
        start_exchange();
    }
    child_info_.emplace(site, parent.handle, Members::as_parent);
    if (parent.collective_context.merged != MPI_COMM_NULL)
        PMPI_Comm_idup(parent.collective_context.merged, &merged_, &merged_request_);
}

CommIdupRequest::~CommIdupRequest() { pending_idups->remove(*this); }

int CommIdupRequest::track_request(int code, const MPI_Comm* child, MPI_Request* request) {
    if (code == MPI_SUCCESS) {
        child_ = *child;
        pending_idups->add(*this, collective_arguments.communicator());
    }
    return CollectiveRequest::track_request(code, request);
}

MPI_Request CommIdupRequest::get_proxy_request() {
    MPI_Request request = CollectiveRequest::get_proxy_request();
    int merged = 1;
    if (request == handle && merged_request_ != MPI_REQUEST_NULL)
        poll_unlocked([&] { return PMPI_Test(&merged_request_, &merged, MPI_STATUS_IGNORE); });
    return merged != 0 ? request : request_table->never();
}

int CommIdupRequest::complete(CallContext& call, MPI_Status& status, int error) {
    error = CollectiveRequest::complete(call, status, error);
    if (error != MPI_SUCCESS) return error;
    if (Communicator* child = child_info_->register_child(std::exchange(child_, MPI_COMM_NULL)))
        child->collective_context.set_merged(*child, merged_);
    return error;
}

}  // namespace mpisafe
