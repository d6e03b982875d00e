// Launches the ranks of an MPI program, plain or under the layer.
#pragma once

#include <string_view>

#include "harness/launch/mpi.hpp"
#include "harness/launch/process.hpp"

namespace mpisafe {

enum class Mode { plain, safe };

constexpr std::string_view to_string(Mode mode) { return mode == Mode::plain ? "plain" : "safe"; }

enum class Transport {
    native,  // the library's own choice
    tcp      // TCP even between ranks of one host; the layer's shared memory is off too
};

enum class LaunchProfile {
    testing,      // ranks unbound, so that jobs can run side by side; starts and stops fast
    timing,       // each rank bound to a core, if there are enough
    user_program  // the launcher's defaults, except that root and more ranks than cores are allowed
};

struct Job {
    Command command;  // the program and its arguments
    int ranks = 2;
    Mode mode = Mode::plain;
    LaunchProfile profile = LaunchProfile::testing;
    Transport transport = Transport::native;
    Command launcher_override{};  // replaces the library's launcher and its options; gets "-n RANKS"
    Variables variables{};        // for every rank, on any host
    ProcessOptions process_options{};
    bool fault_tolerant = false;  // the job survives a process failure, if the launcher supports ULFM
    Command launcher_wrapper{};   // a command that gets the launcher's command line as arguments, and runs it
};

// Returns when every local process of the job has exited. Throws Interrupted.
ProcessResult launch(const Mpi& mpi, const Job& job);

// The shell command that repeats the job.
std::string format_command_line(const Mpi& mpi, const Job& job);

// The ranks' variables: job.variables, and those of job.transport and job.mode.
Variables get_rank_variables(const Mpi& mpi, const Job& job);

// The variables that preload the layer. The user's LD_PRELOAD entries are kept.
Variables get_layer_variables(const Mpi& mpi, LaunchProfile profile = LaunchProfile::testing);

// The cores, not hardware threads, on which this process may run.
int get_available_core_count();

// Whether a batch system may place ranks on other hosts.
bool is_inside_allocation();

// True inside an allocation, or if `mpi` has a host list or a launcher that may have its own.
bool may_span_hosts(const Mpi& mpi);

}  // namespace mpisafe
