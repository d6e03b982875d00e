// All ranks call the same collective, with one mismatched argument or with a legal difference that resembles one.
#include "conformance/cases/collective/config.hpp"

namespace mpisafe::conformance {
namespace {

using Topology = CollectiveConfig::Topology;
using Applies = std::function<bool(const Collective&, const CollectiveConfig&)>;

struct Variation {
    std::string name;
    std::string purpose;
    Applies applies;
    CollectiveConfig::Change change;
    bool in_all_configs = false;  // also in extra_configs
};

const std::vector<CollectiveConfig> main_configs{
    {.ranks = 3}, {.ranks = 2, .is_large = true}, {.ranks = 2, .mode = Mode::nonblocking}};
const std::vector<CollectiveConfig> extra_configs{
    {.ranks = 4, .mode = Mode::nonblocking, .is_large = true},
    {.ranks = 2, .mode = Mode::persistent},
    {.ranks = 2, .large_count = true},
    {.ranks = 4, .topology = Topology::inter},
    {.ranks = 3, .topology = Topology::cartesian},
    {.ranks = 4, .topology = Topology::graph},
};

bool has_data(const Collective& call, const CollectiveConfig&) { return call.flow != Flow::none; }
bool is_rooted(const Collective& call, const CollectiveConfig&) { return call.has_root(); }
bool is_reduction(const Collective& call, const CollectiveConfig&) { return call.is_reduction(); }
bool moves_data(const Collective& call, const CollectiveConfig& config) {
    return has_data(call, config) && !call.is_reduction();
}
bool has_counts(const Collective& call, const CollectiveConfig&) { return call.counts != Counts::equal; }
bool has_types(const Collective& call, const CollectiveConfig&) { return call.counts == Counts::per_peer_with_types; }

bool allows_in_place(const Collective& call, const CollectiveConfig& config) {
    return has_data(call, config) && call.flow != Flow::broadcast && !call.is_neighborhood && !config.is_inter();
}

// The standard does not ask this of the scans or of MPI_Reduce_scatter.
bool in_place_on_all_or_none(const Collective& call, const CollectiveConfig& config) {
    return allows_in_place(call, config) && !call.has_root() && call.name != "reduce-scatter" &&
           (call.reduction_scope == ReductionScope::nothing || call.reduction_scope == ReductionScope::all);
}

CollectiveConfig::Change change_last_rank(const std::function<void(Arguments&)>& change) {
    return [change](Arguments& arguments, const Run& run) {
        if (run.is_last_rank()) change(arguments);
    };
}

// Changes rank 0's per-peer arguments. Rank 0 is the root, and the last rank is its peer in every configuration.
CollectiveConfig::Change change_peer_parts(const std::function<void(Part&, int peer, int last)>& change) {
    return [change](Arguments& arguments, const Run& run) {
        if (run.rank() != 0) return;
        arguments.adjust = [change, last = run.size() - 1](int peer, Part& part) { change(part, peer, last); };
    };
}

void set_type_and_count(Arguments& arguments, const TypeFactory& type, int count) {
    arguments.send = arguments.receive = {type, count};
}

std::vector<Variation> list_mismatches() {
    using A = Arguments&;
    return {
        {"type", "the last rank passes floats, the others ints", has_data,
         change_last_rank([](A a) { set_type_and_count(a, float_type, a.send.count); }), true},
        {"more", "the last rank's counts are twice the others'", has_data,
         change_last_rank([](A a) { set_type_and_count(a, int_type, a.send.count * 2); })},
        {"fewer", "the last rank's counts are half the others'", has_data,
         change_last_rank([](A a) { set_type_and_count(a, int_type, a.send.count / 2); })},
        {"root", "the last rank names itself as the root, the others rank 0",
         [](const Collective& call, const CollectiveConfig& config) { return call.has_root() && !config.is_inter(); },
         [](A a, const Run& run) { a.root = run.is_last_rank() ? run.rank() : 0; }, true},
        {"remote-root", "the last rank names another rank of the root's group as the root",
         [](const Collective& call, const CollectiveConfig& config) { return call.has_root() && config.is_inter(); },
         change_last_rank([](A a) { a.root = 2; }), true},
        {"no-root", "ranks 0 and 1 each name the other as the root",
         [](const Collective& call, const CollectiveConfig& config) { return call.has_root() && config.is_large; },
         [](A a, const Run& run) { a.root = run.rank() == 0 ? 1 : 0; }},
        {"op", "the last rank passes MPI_MAX, the others MPI_SUM", is_reduction,
         change_last_rank([](A a) { a.reduction = Reduction::maximum; }), true},
        {"user-op", "the last rank passes a user-defined operation, the others MPI_SUM",
         [](const Collective& call, const CollectiveConfig& config) {
             return call.is_reduction() && config.ranks == 3;
         },
         change_last_rank([](A a) { a.reduction = Reduction::user_sum; })},
        {"in-place-on-one", "only the last rank passes MPI_IN_PLACE", in_place_on_all_or_none,
         change_last_rank([](A a) { a.in_place = true; })},
        {"in-place-off-root", "the last rank, which is not the root, passes MPI_IN_PLACE",
         [](const Collective& call, const CollectiveConfig& config) {
             return allows_in_place(call, config) && call.has_root() && config.ranks == 3;
         },
         change_last_rank([](A a) { a.in_place = true; })},
        {"peer-count", "rank 0's count for the last rank is one too small", has_counts,
         change_peer_parts([](Part& part, int peer, int last) { part.count -= peer == last ? 1 : 0; }), true},
        {"peer-counts-shifted", "rank 0 moves one element from its count for rank 2 to that for rank 1",
         [](const Collective& call, const CollectiveConfig& config) {
             return has_counts(call, config) && config.ranks == 3;
         },
         change_peer_parts([](Part& part, int peer, int) { part.count += peer == 1   ? 1
                                                                         : peer == 2 ? -1
                                                                                     : 0; })},
        {"peer-type", "rank 0 expects floats from the last rank, which sends ints", has_types,
         change_peer_parts([](Part& part, int peer, int last) { part.type = peer == last ? float_type : int_type; }),
         true},
        {"total-as-count", "every rank passes the total for all peers as the count for each",
         [](const Collective& call, const CollectiveConfig& config) {
             return (call.name == "gather" || call.name == "allgather" || call.name == "alltoall") && config.ranks == 2;
         },
         [](A a, const Run& run) { a.receive.count *= run.size(); }},
        {"zero", "the last rank's counts are zero",
         [](const Collective& call, const CollectiveConfig& config) {
             return has_data(call, config) && config.ranks == 3 && !has_counts(call, config);
         },
         change_last_rank([](A a) { set_type_and_count(a, int_type, 0); })},
    };
}

std::vector<Variation> list_look_alikes() {
    using A = Arguments&;
    return {
        {"other-layout", "the last rank passes a strided type of the same signature", moves_data,
         change_last_rank([](A a) { set_type_and_count(a, make_strided(4, int_type), a.send.count / 4); })},
        {"other-layout-received", "every rank sends ints and receives pairs of ints", moves_data,
         [](A a, const Run&) {
             a.receive = {make_int_pair<int>(MPI_2INT), a.receive.count / 2};
         }},
        {"empty", "every count is zero, and the last rank passes floats",
         [](const Collective& call, const CollectiveConfig& config) {
             return moves_data(call, config) && !config.is_large;
         },
         [](A a, const Run& run) { set_type_and_count(a, run.is_last_rank() ? float_type : int_type, 0); }},
        {"last-root", "every rank names the last as the root", is_rooted,
         [](A a, const Run& run) { a.root = run.size() - 1; }},
        {"own-user-op", "every rank makes its own user-defined operation", is_reduction,
         [](A a, const Run&) { a.reduction = Reduction::user_sum; }},
        {"in-place", "MPI_IN_PLACE is passed where the standard allows it", allows_in_place,
         [](A a, const Run& run) { a.in_place = !a.call->has_root() || run.rank() == 0; }},
        {"ignored-arguments", "the ranks pass null and negative values for arguments that only the root uses",
         [](const Collective& call, const CollectiveConfig& config) {
             return call.has_root() && call.flow != Flow::broadcast && !config.is_inter();
         },
         [](A a, const Run&) { a.invalid_ignored_arguments = true; }},
        {"ignored-in-place", "with MPI_IN_PLACE, the ranks pass null and negative values for the other send arguments",
         [](const Collective& call, const CollectiveConfig& config) {
             return in_place_on_all_or_none(call, config) && !call.is_reduction();
         },
         [](A a, const Run&) { a.in_place = a.invalid_ignored_arguments = true; }},
    };
}

void leave_unchanged(Arguments&, const Run&) {}

// The quick selection: a type mismatch in every call and in every configuration of one call, and every mismatch in
// three calls.
bool is_quick(const Collective& call, const CollectiveConfig& config, const Variation& mismatch) {
    const bool is_first_config = config.ranks == 3 && config.topology == Topology::standard;
    if (mismatch.name == "type") return is_first_config || call.name == "gatherv";
    return is_first_config && (call.name == "allreduce" || call.name == "gather" || call.name == "alltoallw");
}

void add_config(Catalog& catalog, const Collective& call, const CollectiveConfig& config, bool is_main_config) {
    if (!config.applies_to(call)) return;
    const Case control_case = config.make_case(call, "legal", "all agree", leave_unchanged);
    for (const Variation& mismatch : list_mismatches()) {
        if (!(is_main_config || mismatch.in_all_configs) || !mismatch.applies(call, config)) continue;
        Case erroneous = config.make_case(call, mismatch.name, mismatch.purpose, mismatch.change);
        erroneous.quick = is_quick(call, config, mismatch);
        catalog.add_erroneous(erroneous, control_case);
    }
    if (!is_main_config) return;
    for (const Variation& variation : list_look_alikes()) {
        if (!variation.applies(call, config)) continue;
        Case legal = config.make_case(call, variation.name, variation.purpose, variation.change);
        legal.quick = config.mode == Mode::nonblocking;
        catalog.add_legal(legal);
    }
}

void add_mixed_count_forms(Catalog& catalog, const Collective& call) {
    if (call.flow == Flow::none) return;
    Case legal =
        CollectiveConfig{}.make_case(call, "mixed-count-forms", "only the last rank calls the large-count form",
                                     change_last_rank([](Arguments& a) { a.large_count = true; }));
    legal.missing = needs_large_count;
    catalog.add_legal(legal);
}

const Registration registration([](Catalog& catalog) {
    for (const Collective& call : list_collectives()) {
        if (!catalog.is_requested("collective/" + call.name + "/")) continue;
        for (const CollectiveConfig& config : main_configs) add_config(catalog, call, config, true);
        for (const CollectiveConfig& config : extra_configs) add_config(catalog, call, config, false);
        add_mixed_count_forms(catalog, call);
    }
});

}  // namespace
}  // namespace mpisafe::conformance
