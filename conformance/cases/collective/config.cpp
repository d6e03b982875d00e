#include "conformance/cases/collective/config.hpp"

#include <array>

namespace mpisafe::conformance {
namespace {

// The section of `call`, and those that extend it to the communicator and mode of `config`.
std::string format_sections(const CollectiveConfig& config, const Collective& call) {
    std::string sections = config.is_inter() ? "6.2.3 and " + call.section : call.section;
    if (config.mode == Mode::nonblocking) sections += call.is_neighborhood ? " and 8.7" : " and 6.12";
    if (config.mode == Mode::persistent) sections += call.is_neighborhood ? " and 8.8" : " and 6.13";
    return sections;
}

}  // namespace

bool CollectiveConfig::applies_to(const Collective& call) const {
    if (topology == Topology::standard) return true;
    if (!is_inter()) return call.is_neighborhood;
    return !call.is_neighborhood && call.reduction_scope != ReductionScope::up_to_self &&
           call.reduction_scope != ReductionScope::before_self && call.name != "reduce-scatter";
}

Arguments CollectiveConfig::make_arguments(const Collective& call) const {
    const Part part{.count = is_large ? 32768 : 4};
    return {.call = &call, .mode = mode, .large_count = large_count, .send = part, .receive = part};
}

MPI_Comm CollectiveConfig::make_communicator(Run& run, const Collective& call) const {
    if (topology == Topology::inter) return make_intercomm(run);
    if (topology == Topology::cartesian) return make_cartesian_ring(run);
    if (topology == Topology::graph) return make_graph_ring(run);
    return call.is_neighborhood ? make_dist_graph_ring(run) : run.comm();
}

Case CollectiveConfig::make_case(const Collective& call, const std::string& name, const std::string& purpose,
                                 const Change& change) const {
    constexpr std::array mode_names{"blocking", "nonblocking", "persistent"};
    constexpr std::array topology_names{"", "-inter", "-cart", "-graph"};
    constexpr std::array topology_descriptions{"", " of an intercommunicator", " of a Cartesian ring", " of a graph"};
    const Arguments standard = make_arguments(call);
    const auto kind = static_cast<std::size_t>(topology);
    return {.id = "collective/" + call.name + "/" + name + "/" + mode_names[static_cast<std::size_t>(mode)] +
                  (large_count ? "-c" : "") + topology_names[kind] + (is_large ? "/big/" : "/small/") +
                  std::to_string(ranks) + "-ranks",
            .purpose = standard.get_function_name() + " on " + std::to_string(ranks) + " ranks" +
                       topology_descriptions[kind] + ": " + purpose,
            .section = format_sections(*this, call),
            .ranks = ranks,
            .body =
                [config = *this, standard, change](Run& run) {
                    Arguments rank_arguments = standard;
                    change(rank_arguments, run);
                    CollectiveCall& collective_call =
                        CollectiveCall::prepare(run, config.make_communicator(run, *standard.call), rank_arguments);
                    run.mark_ready();
                    collective_call.execute();
                },
            .missing = standard.get_missing_feature()};
}

}  // namespace mpisafe::conformance
