// The configuration in which a collective is tested: its mode, message size, rank count and communicator.
#pragma once

#include "conformance/cases/collective/collective_call.hpp"

namespace mpisafe::conformance {

struct CollectiveConfig {
    enum class Topology { standard, inter, cartesian, graph };

    int ranks = 2;
    Mode mode = Mode::blocking;
    bool is_large = false;  // 128 KiB for each peer, instead of 16 bytes
    bool large_count = false;
    Topology topology = Topology::standard;  // for a neighbourhood collective, a distributed graph

    bool is_inter() const { return topology == Topology::inter; }
    bool applies_to(const Collective& call) const;
    // Arguments that are legal if every rank passes them.
    Arguments make_arguments(const Collective& call) const;
    MPI_Comm make_communicator(Run& run, const Collective& call) const;

    // A case in which each rank calls the collective once, with arguments modified by `change`. Its id is
    // collective/<call>/<name>/<configuration>, and its purpose starts with the function's name.
    using Change = std::function<void(Arguments&, const Run&)>;
    Case make_case(const Collective& call, const std::string& name, const std::string& purpose,
                   const Change& change) const;
};

}  // namespace mpisafe::conformance
