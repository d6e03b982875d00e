// typed/collective/<call>/<error>: one of three ranks passes a different argument.
#include "conformance/typed/expected_error.hpp"

namespace mpisafe::conformance {
namespace {

constexpr int ranks = 3;

// What one rank passes. Every rank's values are its rank plus one.
struct Arguments {
    bool floats = false;
    std::size_t count = ranks;
    int root = 0;
    bool maximum = false;
    bool barrier = false;
};

template <class T>
void call(const std::string& name, typed::MpiCommunicator& world, const Arguments& arguments, std::vector<T>& values) {
    if (arguments.barrier) return world.barrier();
    if (name == "broadcast") return world.broadcast(std::span(values), arguments.root);
    if (name == "scatter") values = {world.scatter(values, arguments.root)};
    if (name == "gather") values = world.gather(values.front(), arguments.root);
    if (name != "allreduce") return;
    arguments.maximum ? world.allreduce_in_place(values, typed::maximum) : world.allreduce_in_place(values, typed::sum);
}

template <class T>
std::vector<T> get_expected_result(const std::string& name, int rank) {
    if (name == "gather") return rank == 0 ? std::vector<T>{1, 2, 3} : std::vector<T>{};
    return std::vector<T>(name == "scatter" ? 1 : ranks, name == "allreduce" ? 6 : 1);
}

template <class T>
void run_collective(Run& run, const std::string& name, const Arguments& arguments, typed::Fault fault) {
    typed::MpiCommunicator world(run.comm());
    const std::vector<T> before(arguments.count, run.rank() + 1);
    std::vector<T> values = before;
    const ExpectedError result(fault, [&] { call(name, world, arguments, values); });
    const bool is_unanimous = world.allreduce(result.was_thrown() ? 1 : 0, typed::sum) % ranks == 0;
    result.report(run, values == (result.was_thrown() ? before : get_expected_result<T>(name, run.rank())),
                  is_unanimous);
}

const Registration collective_cases([](Catalog& catalog) {
    const auto add = [&](const std::string& name, const std::string& what, typed::Fault fault,
                         const Arguments& deviating) {
        // Only the root's parts count in a scatter.
        const int deviating_rank = name == "scatter" && what == "length" ? 0 : ranks - 1;
        Case test_case = make_typed_case(
            "collective/" + name + '/' + what, "One rank differs in the " + what + " of a typed " + name, ranks,
            [=](Run& run) {
                const Arguments local = run.is_erroneous() && run.rank() == deviating_rank ? deviating : Arguments{};
                (local.floats ? run_collective<float> : run_collective<int>)(run, name, local, fault);
            });
        catalog.add_with_control_case(test_case, "All ranks agree on a typed " + name);
    };
    for (const std::string name : {"broadcast", "scatter", "gather", "allreduce"}) {
        add(name, "type", typed::Fault::type_mismatch, {.floats = true});
        add(name, "call", typed::Fault::collective_mismatch, {.barrier = true});
        if (name != "gather") add(name, "length", typed::Fault::length_mismatch, {.count = ranks + 1});
        if (name != "allreduce") add(name, "root", typed::Fault::collective_mismatch, {.root = 1});
    }
    add("allreduce", "operation", typed::Fault::collective_mismatch, {.maximum = true});
});

}  // namespace
}  // namespace mpisafe::conformance
