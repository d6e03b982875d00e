// Which ranks are notified of a process failure. Only a rank whose operation involves the failed rank must be, and no
// rank may hang.
#include <algorithm>

#include "conformance/cases/collective/config.hpp"
#include "conformance/cases/ulfm/process_failure.hpp"

namespace mpisafe::conformance {
namespace {

struct Pattern {
    std::string name;
    std::string description;
    bool (*sends)(int from, int to, int size);
    std::map<std::string, int> failed_ranks;
};

// The send and receive calls. At least one side is non-blocking, so that no pattern deadlocks.
enum class TransferMode { recv, probe, wait, rendezvous };

struct Transfer {
    int peer;
    Buffer* buffer;
    MPI_Request request = MPI_REQUEST_NULL;
    bool done = true;  // until a call fails
};

#define MESSAGE(transfer) (transfer).buffer->data(), (transfer).buffer->count(), MPI_INT, (transfer).peer, 0, comm

bool receive(Transfer& from, TransferMode transfer_mode, MPI_Comm comm) {
    if (transfer_mode == TransferMode::wait || transfer_mode == TransferMode::rendezvous)
        return CALL(MPI_Irecv, MESSAGE(from), &from.request);
    if (transfer_mode == TransferMode::probe && !CALL(MPI_Probe, from.peer, 0, comm, MPI_STATUS_IGNORE)) return false;
    return CALL(MPI_Recv, MESSAGE(from), MPI_STATUS_IGNORE);
}

bool send(Transfer& to, TransferMode transfer_mode, MPI_Comm comm) {
    if (transfer_mode == TransferMode::rendezvous) return CALL(MPI_Send, MESSAGE(to));
    return transfer_mode == TransferMode::wait ? CALL(MPI_Issend, MESSAGE(to), &to.request)
                                               : CALL(MPI_Isend, MESSAGE(to), &to.request);
}

void record_peers(const std::vector<Transfer>& sources) {
    std::string peers;
    for (const Transfer& source : sources) peers += (peers.empty() ? "" : ",") + std::to_string(source.peer);
    event_log::record_rank_value("peers", '[' + peers + ']');
}

void exchange_messages(Run& run, const Pattern& topology, TransferMode transfer_mode, int failed_rank) {
    const int count = transfer_mode == TransferMode::rendezvous ? 100000 : 4;
    std::vector<Transfer> sources;
    std::vector<Transfer> targets;
    for (int peer = 0; peer < run.size(); ++peer) {
        if (topology.sends(peer, run.rank(), run.size())) sources.push_back({peer, &run.make_buffer(int_type, count)});
        if (topology.sends(run.rank(), peer, run.size()))
            targets.push_back({peer, &run.make_filled_buffer(int_type, count, run.rank())});
    }
    record_peers(sources);
    // A standard send may be buffered, and then succeeds. A synchronous one needs its receive.
    const auto involves_failed_rank = [&](const auto& transfers) {
        return std::ranges::count(transfers, failed_rank, &Transfer::peer) > 0;
    };
    if (involves_failed_rank(sources) || (transfer_mode == TransferMode::wait && involves_failed_rank(targets)))
        event_log::record_rank_value("must_be_told");
    kill_rank(run, failed_rank);

    const auto start = [&](std::vector<Transfer>& transfers, bool (*call)(Transfer&, TransferMode, MPI_Comm)) {
        for (Transfer& transfer : transfers) transfer.done = !check_failure(call(transfer, transfer_mode, run.comm()));
    };
    if (transfer_mode == TransferMode::rendezvous) start(sources, receive);
    start(targets, send);
    if (transfer_mode != TransferMode::rendezvous) start(sources, receive);
    for (auto* transfers : {&sources, &targets}) {
        for (Transfer& transfer : *transfers) {
            transfer.done = transfer.done && !check_failure(CALL(MPI_Wait, &transfer.request, MPI_STATUS_IGNORE));
            expect_always(transfer.done || transfer.peer == failed_rank, "a message between surviving ranks failed");
            transfer.buffer->check_guards();
        }
    }
    for (const Transfer& source : sources) {
        if (!source.done || source.peer == failed_rank) continue;
        const int* values = static_cast<const int*>(source.buffer->data());
        expect_always(
            values[0] == make_pattern(source.peer)(0) && values[count - 1] == make_pattern(source.peer)(count - 1),
            "the message from rank " + std::to_string(source.peer) + " is wrong");
    }
}

void add_patterns(Catalog& catalog) {
    const std::vector<Pattern> patterns{{"star",
                                         "a star around rank 0",
                                         [](int from, int to, int) { return (from == 0) != (to == 0); },
                                         {{"hub", 0}, {"leaf", 2}}},
                                        {"ring",
                                         "a ring",
                                         [](int from, int to, int size) { return to == (from + 1) % size; },
                                         {{"first", 0}, {"other", 2}}},
                                        {"all-to-all",
                                         "an all-to-all exchange",
                                         [](int from, int to, int) { return from != to; },
                                         {{"first", 0}, {"other", 2}}}};
    const std::map<TransferMode, std::pair<std::string, std::string>> transfer_modes{
        {TransferMode::recv, {"recv", "MPI_Isend and MPI_Recv"}},
        {TransferMode::probe, {"probe", "MPI_Isend, MPI_Probe and MPI_Recv"}},
        {TransferMode::wait, {"wait", "MPI_Issend, MPI_Irecv and MPI_Wait"}},
        {TransferMode::rendezvous, {"rendezvous", "MPI_Irecv and a large MPI_Send"}}};
    for (const Pattern& topology : patterns) {
        for (const auto& [role, failed_rank] : topology.failed_ranks) {
            for (const auto& [transfer_mode, names] : transfer_modes) {
                Case entry =
                    make_ulfm_case(topology.name + "/" + role + "/" + names.first,
                                   "Rank " + std::to_string(failed_rank) + " dies in " + topology.description +
                                       " that uses " + names.second,
                                   "point-to-point communication",
                                   [topology, transfer_mode = transfer_mode, failed_rank = failed_rank](Run& run) {
                                       exchange_messages(run, topology, transfer_mode, failed_rank);
                                   });
                entry.quick = topology.name == "star" && transfer_mode == TransferMode::recv;
                catalog.add_legal(entry);
            }
        }
    }
}

// Whether the result on `rank` depends on `failed_rank`. The root is rank 0.
bool depends_on(const Collective& call, int rank, int failed_rank) {
    if (call.flow == Flow::broadcast || call.flow == Flow::scatter) return failed_rank == 0;
    return call.flow != Flow::gather || rank == 0;
}

void add_collective(Catalog& catalog, const Collective& call, Mode mode, int failed_rank) {
    const Arguments arguments = CollectiveConfig{.mode = mode}.make_arguments(call);
    const std::string role = !call.has_root() ? "" : failed_rank == 0 ? "/root" : "/leaf";
    catalog.add_legal(
        make_ulfm_case("collective/" + std::string(mode == Mode::blocking ? "" : "i") + call.name + role,
                       "Rank " + std::to_string(failed_rank) + " dies instead of calling " +
                           arguments.get_function_name() + (call.has_root() ? " with root 0" : ""),
                       "collective communication", [arguments, failed_rank](Run& run) {
                           CollectiveCall& collective_call = CollectiveCall::prepare(run, run.comm(), arguments);
                           if (run.rank() != failed_rank && depends_on(*arguments.call, run.rank(), failed_rank)) {
                               event_log::record_rank_value("must_be_told");
                           }
                           kill_rank(run, failed_rank);
                           collective_call.execute();
                           check_failure(event_log::get_error_count() == 0);
                       }));
}

const Registration notification_cases([](Catalog& catalog) {
    add_patterns(catalog);
    for (const char* name : {"barrier", "bcast", "scatter", "gather", "reduce", "allreduce", "alltoall"}) {
        add_collective(catalog, find_collective(name), Mode::blocking, 2);
        if (find_collective(name).has_root()) add_collective(catalog, find_collective(name), Mode::blocking, 0);
    }
    add_collective(catalog, find_collective("allreduce"), Mode::nonblocking, 2);
    add_collective(catalog, find_collective("bcast"), Mode::nonblocking, 0);
});

}  // namespace
}  // namespace mpisafe::conformance
