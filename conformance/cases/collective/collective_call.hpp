// One rank's part of a collective: its arguments, its buffers and its expected result.
#pragma once

#include <optional>
#include <tuple>

#include "conformance/runner/communicators.hpp"

namespace mpisafe::conformance {

class CollectiveCall;

// How data moves.
enum class Flow { none, broadcast, gather, scatter, all_gather, all_to_all };
// The ranks whose contributions a reduction combines.
enum class ReductionScope { nothing, all, up_to_self, before_self };
enum class Counts { equal, per_peer, per_peer_with_types };

struct Collective {
    std::string name;      // "allgatherv"
    std::string function;  // "MPI_Allgatherv"
    std::string section;
    Flow flow;
    bool (*call)(CollectiveCall&);
    Counts counts = Counts::equal;
    ReductionScope reduction_scope = ReductionScope::nothing;
    bool is_neighborhood = false;

    bool has_root() const { return flow == Flow::broadcast || flow == Flow::gather || flow == Flow::scatter; }
    bool is_reduction() const { return reduction_scope != ReductionScope::nothing; }
};

const std::vector<Collective>& list_collectives();
const Collective& find_collective(const std::string& name);

enum class Mode { blocking, nonblocking, persistent };
enum class Reduction { sum, maximum, user_sum };
// The order of the blocks in the buffer, for a call that takes displacements.
enum class Placement { ascending, descending, negative };

// What a rank sends to, or receives from, each peer.
struct Part {
    TypeFactory type = int_type;
    int count = 4;  // where counts are per peer, some peers get twice as many
};

// Ranks are those of the world. The defaults are legal if every rank uses them.
struct Arguments {
    const Collective* call = nullptr;
    Mode mode = Mode::blocking;
    bool large_count = false;
    int root = 0;
    Reduction reduction = Reduction::sum;
    bool in_place = false;
    Part send{};
    Part receive{};
    // Changes the part for one peer, on the side that has per-peer arguments: the receiving one, if both have.
    std::function<void(int peer, Part&)> adjust{};
    Placement placement = Placement::ascending;
    // Passes invalid values for the arguments that the standard says are not significant on this rank.
    bool invalid_ignored_arguments = false;

    // The function that these arguments call, such as "MPI_Ibcast_c".
    std::string get_function_name() const;
    // For Case::missing.
    std::string get_missing_feature() const;
};

// An array of counts or displacements, in whichever integer type a call takes.
class Integers {
public:
    void push_back(MPI_Aint value) {
        std::apply([value](auto&... arrays) { (arrays.emplace_back(value), ...); }, arrays_);
    }
    // An array that was never filled is null.
    template <class T>
    operator const T*() const {
        return std::get<std::vector<T>>(arrays_).data();
    }

private:
    std::tuple<std::vector<int>, std::vector<long>, std::vector<long long>> arrays_;
};

// The sending or the receiving arguments of a call.
struct BufferArguments {
    void* data = nullptr;
    int count = 0;
    MPI_Datatype type = MPI_DATATYPE_NULL;
    Integers counts{};
    Integers displacements{};
    Integers byte_displacements{};
    std::vector<MPI_Datatype> types{};

    Buffer* buffer = nullptr;  // null if these arguments are not significant on this rank
    std::vector<int> peers{};  // for each block of the buffer
};

class CollectiveCall {
public:
    // `run` owns the result, since a request may refer to its arrays.
    static CollectiveCall& prepare(Run& run, MPI_Comm comm, const Arguments& arguments);

    // Calls the MPI function. In persistent mode, that only creates the request.
    void initiate();
    void start_if_persistent();
    // Waits, and checks the result.
    void wait_and_verify();
    // Also frees a persistent request.
    void complete();
    void execute();
    // Refills the send buffer with the next round's values, and expects the same round from the peers.
    void advance_round();

    Arguments arguments;
    MPI_Comm comm;
    int root = 0;  // as passed
    MPI_Op op = MPI_OP_NULL;
    BufferArguments send;
    BufferArguments receive;
    MPI_Request request = MPI_REQUEST_NULL;

private:
    CollectiveCall(Run& run, MPI_Comm communicator, Arguments call_arguments);

    int get_count_factor(int sender, int receiver) const;
    BufferArguments make_buffer_arguments(bool sending, const std::vector<int>& peers, bool significant) const;
    ValueGenerator get_contribution(int sender, int receiver) const;
    ValueGenerator get_expected_result(int sender) const;
    void fill();
    void make_op();

    Run& run_;
    std::vector<int> peers_;  // world ranks, in the order of the blocks
    bool succeeded_ = false;
    int round_ = 0;
};

}  // namespace mpisafe::conformance
