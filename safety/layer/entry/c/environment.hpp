// Handlers of initialization, sessions, MPI_Abort and queries of the environment.
#pragma once

#include "safety/layer/entry/lifecycle.hpp"
#include "safety/layer/groups/constructors.hpp"
#include "safety/layer/groups/queries.hpp"
#include "safety/layer/groups/set_operations.hpp"
#include "safety/layer/validation/thread_level.hpp"

namespace mpisafe::handlers {
namespace {

int initialize(const CallSite& site, auto run) {
    if (const int error = before_init(site)) return error;
    const int code = run();
    if (code == MPI_SUCCESS) start_layer(site);
    return code;
}

#ifdef MPI_SESSION_NULL
int initialize_session(MPI_Info info, MPI_Errhandler errhandler, MPI_Session* session) {
    before_session();
    const int code = PMPI_Session_init(info, errhandler, session);
    if (code == MPI_SUCCESS) after_session_init(info, *session);
    return code;
}

int finalize_session(MPI_Session* session) {
    before_session_finalize();
    return PMPI_Session_finalize(session);
}

int create_session_group(MPI_Session session, const char* pset_name, MPI_Group* newgroup) {
    program_uses_sessions = true;
    return PMPI_Group_from_session_pset(session, pset_name, newgroup);
}
#endif

int log_and_abort(const CallSite& site, MPI_Comm comm, int errorcode) {
    if (active) before_abort(site, errorcode);
    return PMPI_Abort(comm, errorcode);
}

template <auto Query>
int query_while_inactive(const CallSite& site, MPI_Comm comm, int* value) {
    require_running(site, comm);
    return Query(comm, value);
}

int get_attribute(int keyval, auto run) {
    if (keyval == MPI_TAG_UB) record_tag_bound_read();
    return run();
}

}  // namespace
}  // namespace mpisafe::handlers
