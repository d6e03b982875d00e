// The call, configuration and root of a scatter or gather case.
#pragma once

#include <array>

#include "conformance/cases/collective/config.hpp"

namespace mpisafe::conformance {

inline constexpr std::array scatter_calls{"scatter", "scatterv", "gather", "gatherv"};

struct ScatterFixture {
    const Collective* call;
    CollectiveConfig config{};
    int root = 0;

    bool is_scatter() const { return call->flow == Flow::scatter; }

    // In the case, each rank makes the call once, after `change` has altered its arguments.
    Case make_case(const std::string& name, const std::string& purpose, const CollectiveConfig::Change& change) const {
        Case entry = config.make_case(*call, name, "with root " + std::to_string(root) + ", " + purpose,
                                      [change, root = root](Arguments& arguments, const Run& run) {
                                          arguments.root = root;
                                          if (change) change(arguments, run);
                                      });
        entry.id = "scatter" + entry.id.substr(entry.id.find('/')) + "/root-" + std::to_string(root);
        return entry;
    }

    CollectiveCall& prepare(Run& run, MPI_Comm comm) const {
        Arguments arguments = config.make_arguments(*call);
        arguments.root = root;
        return CollectiveCall::prepare(run, comm, arguments);
    }
};

}  // namespace mpisafe::conformance
