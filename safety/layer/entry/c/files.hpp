// Handlers of the blocking collective calls on a file. They check that all ranks make the same call; the library
// validates the arguments.
#pragma once

#include <unordered_map>

#include "safety/layer/collectives/collective.hpp"
#include "safety/layer/collectives/object_context.hpp"
#include "safety/layer/objects/handle_registration.hpp"
#include "safety/layer/progress/stall_watchdog.hpp"

namespace mpisafe::handlers {
namespace {

// Never destroyed, like a Global. Use under the Lock.
std::unordered_map<MPI_File, CommunicatorPtr>& get_file_contexts() {
    static auto* const contexts = new std::unordered_map<MPI_File, CommunicatorPtr>;
    return *contexts;
}

void register_file(MPI_File file, MPI_Comm parent) {
    if (!active || process->fault_tolerant) return;
    stall_watchdog.start_thread();
    const Lock lock;
    get_file_contexts().erase(file);
    if (Communicator* communicator = communicators->find(parent))
        get_file_contexts()[file] = create_object_context(*communicator, "MPI_File_open");
}

int check_file_collective_order(const CallSite& site, CallName name, MPI_File file) {
    if (const int error = validate_calling_thread(site); error != MPI_SUCCESS || !active) return error;
    Communicator* object_context = [&] {
        const Lock lock;
        const auto found = get_file_contexts().find(file);
        return found == get_file_contexts().end() ? nullptr : found->second.get();
    }();
    const int error_class =
        object_context == nullptr ? MPI_SUCCESS : check_collective_order(*object_context, site, name);
    return error_class == MPI_SUCCESS ? MPI_SUCCESS : error_handlers::raise_in_file(file, error_class);
}

int check_order_and_run(const CallSite& site, CallName name, MPI_File fh, auto run) {
    const int error = check_file_collective_order(site, name, fh);
    return error != MPI_SUCCESS ? error : run();
}

// `filename` is not compared, since different names may refer to the same file.
int open_file(const CallSite& site, MPI_Comm comm, const char* filename, int amode, MPI_Info info, MPI_File* fh) {
    const int code = creating_collective(
        site, "MPI_File_open", comm, fh, MPI_FILE_NULL,
        [&](CollectiveArguments& call) {
            call.same_in_group("access mode", {&amode, 1});
        },
        [&] { return PMPI_File_open(comm, filename, amode, info, fh); });
    if (code == MPI_SUCCESS) register_file(*fh, comm);
    return register_handle(&Handles::files, site, code, fh, MPI_FILE_NULL);
}

int close_file(const CallSite& site, MPI_File* fh) {
    if (fh == nullptr) return PMPI_File_close(fh);
    if (const int error = check_file_collective_order(site, "MPI_File_close", *fh)) return error;
    unregister_handle(&Handles::files, fh);
    if (active) {
        const Lock lock;
        get_file_contexts().erase(*fh);
    }
    return PMPI_File_close(fh);
}

}  // namespace
}  // namespace mpisafe::handlers
