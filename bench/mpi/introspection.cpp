#include "bench/mpi/introspection.hpp"

#include <dlfcn.h>
#include <mpi.h>
#include <sched.h>

#include <algorithm>
#include <array>
#include <climits>

#include "bench/mpi/calls.hpp"

namespace mpisafe::bench {
namespace {

std::string get_library_version() {
    std::array<char, MPI_MAX_LIBRARY_VERSION_STRING> text{};
    int length = 0;
    PMPI_Get_library_version(text.data(), &length);
    std::string version = text.data();
    std::ranges::replace(version, '\t', ' ');
    return version.substr(0, version.find_first_of(",\n"));
}

// By processor name, because with shared memory disabled MPI_COMM_TYPE_SHARED may give each rank its own communicator.
MPI_Comm split_world_by_host(bool wrapped) {
    std::array<char, MPI_MAX_PROCESSOR_NAME> name{};
    int length = 0;
    PMPI_Get_processor_name(name.data(), &length);
    MPI_Comm host = MPI_COMM_NULL;
    Entry<MPI_Comm_split, PMPI_Comm_split>{wrapped}(
        MPI_COMM_WORLD, static_cast<int>(std::hash<std::string>{}(name.data()) % INT_MAX), 0, &host);
    return host;
}

}  // namespace

std::string find_defining_library(const std::string& symbol) {
    Dl_info info{};
    return dladdr(dlsym(RTLD_DEFAULT, symbol.c_str()), &info) != 0 ? info.dli_fname : "";
}

std::string find_wrapper_library(const std::string& function) {
    std::string file = find_defining_library(function);
    if (file == find_defining_library("P" + function)) file.clear();
    return file;
}

LaunchInfo query_launch_info(bool wrapped) {
    MPI_Comm host = split_world_by_host(wrapped);
    int host_rank = 0;
    int host_rank_count = 0;
    Entry<MPI_Comm_rank, PMPI_Comm_rank>{wrapped}(host, &host_rank);
    Entry<MPI_Comm_size, PMPI_Comm_size>{wrapped}(host, &host_rank_count);
    cpu_set_t processors{};
    sched_getaffinity(0, sizeof processors, &processors);
    Entry<MPI_Allreduce, PMPI_Allreduce>{wrapped}(MPI_IN_PLACE, &processors, sizeof processors, MPI_BYTE, MPI_BOR,
                                                  host);
    Entry<MPI_Comm_free, PMPI_Comm_free>{wrapped}(&host);

    std::array<int, 2> totals{host_rank == 0, host_rank_count > CPU_COUNT(&processors)};
    Entry<MPI_Allreduce, PMPI_Allreduce>{wrapped}(MPI_IN_PLACE, totals.data(), totals.size(), MPI_INT, MPI_SUM,
                                                  MPI_COMM_WORLD);
    LaunchInfo launch{.host_count = totals[0],
                      .oversubscribed = totals[1] > 0,
                      .library = get_library_version(),
                      .layer = find_wrapper_library("MPI_Recv")};
    Entry<MPI_Comm_size, PMPI_Comm_size>{wrapped}(MPI_COMM_WORLD, &launch.rank_count);
    Entry<MPI_Comm_rank, PMPI_Comm_rank>{wrapped}(MPI_COMM_WORLD, &launch.rank);
    return launch;
}

}  // namespace mpisafe::bench
