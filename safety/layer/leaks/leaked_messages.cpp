// Finds messages that were sent and never received. The receiver detects them, and the sender reports them.
#include "safety/core/support/serialization.hpp"
#include "safety/layer/leaks/leak_counter.hpp"
#include "safety/layer/leaks/leaks.hpp"
#include "safety/layer/p2p/probe.hpp"
#include "safety/layer/receives/receive_verifier.hpp"
#include "safety/layer/runtime/interposition.hpp"

namespace mpisafe::leaks {
namespace {

constexpr std::uint64_t closed_key = hash_string("closed"), leaked_key = hash_string("leaked");

struct LeakedMessages {
    MatchKey match_key;
    std::string communicator;
    std::uint64_t count = 0;

    template <class Archive>
    void serialize(Archive& archive) {
        archive(match_key.communicator, match_key.tag, communicator, count);
    }
};

bool are_receives_interposed() {
    return process->are_completions_interposed &&
           are_functions_interposed({"MPI_Recv", "MPI_Irecv", "MPI_Start", "MPI_Startall", "MPI_Sendrecv",
                                     "MPI_Sendrecv_replace", "MPI_Mprobe", "MPI_Improbe"},
                                    "mpi_recv");
}

void notify_sender(Peer& sender) {
    sender.received.for_each_unconsumed([&](MatchKey match_key, std::uint64_t count) {
        // A receive whose completion was not observed may have matched the message.
        const auto may_have_matched = [&](const Request& request) {
            return request.running && request.receives_on() != nullptr &&
                   request.receives_on()->id == match_key.communicator;
        };
        if (request_table->any_of(may_have_matched) || matched_messages->any_of(may_have_matched)) return;
        const Communicator* communicator = communicators->with_id(match_key.communicator);
        const bool alive = communicator != nullptr && communicator->alive;
        sender.send_control_message(
            leaked_key, wire::encode(LeakedMessages{match_key, alive ? communicator->name() : "since freed", count}));
    });
}

}  // namespace

void notify_senders_of_leaks() {
    if (process->fault_tolerant) return;
    peers->for_each([](Peer& peer) {
        if (!peer.sent.has_sent()) return;
        peer.close_runs();
        peer.send_control_message(closed_key, "");  // makes `peer` read this channel
    });
    mpi_control_transport->drain();
    peers->read_delivered_packets();
    receive_matcher->retry_deferred();
    receive_verifier->finish(true);
    if (is_leak_check_enabled() && are_receives_interposed()) peers->for_each(notify_sender);
}

void report_leaked_messages() {
    peers->read_delivered_packets();
    LeakCounter leak_counter;
    for (const ControlMessage& control_message : peers->take_control_messages(leaked_key)) {
        const auto leaked = wire::decode<LeakedMessages>(control_message.text);
        leak_counter.add(control_message.sender->sent.get_origin(leaked.match_key).value_or(process->finalized_at),
                         leaked.count,
                         fmt::format("\nto rank {}; communicator {}, tag {}", control_message.sender->rank,
                                     leaked.communicator, leaked.match_key.tag));
    }
    leak_counter.report("sent", "message", "received");
}

}  // namespace mpisafe::leaks
