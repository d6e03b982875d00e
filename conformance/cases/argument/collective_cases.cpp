// One invalid argument of a collective. All ranks pass the same value, so there is no mismatch between them.
#include "conformance/cases/argument/invalid.hpp"
#include "conformance/cases/collective/config.hpp"

namespace mpisafe::conformance {
namespace {

struct ArgumentError {
    std::string name;
    std::string description;
    std::string section;  // in addition to the collective's section
    std::string expected_class;
    bool (*applies_to)(const Collective&);
    void (*inject)(CollectiveCall&, Run&);
};

bool is_any_collective(const Collective&) { return true; }
bool has_data(const Collective& call) { return call.flow != Flow::none; }
bool has_root(const Collective& call) { return call.has_root(); }
bool has_op(const Collective& call) { return call.is_reduction(); }
bool has_topology(const Collective& call) { return call.is_neighborhood; }

void set_counts(CollectiveCall& collective_call, int count) {
    for (BufferArguments* side : {&collective_call.send, &collective_call.receive}) {
        side->count = count;
        side->counts = {};
        for (std::size_t peer = 0; peer < side->peers.size(); ++peer) side->counts.push_back(count);
    }
}

void set_types(CollectiveCall& collective_call, MPI_Datatype type) {
    for (BufferArguments* side : {&collective_call.send, &collective_call.receive}) {
        side->type = type;
        side->types.assign(side->types.size(), type);
    }
}

std::vector<ArgumentError> list_argument_errors() {
    return {
        {"null-communicator", "MPI_COMM_NULL", "2.5.1", "MPI_ERR_COMM", is_any_collective,
         [](CollectiveCall& o, Run&) { o.comm = MPI_COMM_NULL; }},
        {"negative-count", "a count of -1", "3.2.2", "MPI_ERR_COUNT", has_data,
         [](CollectiveCall& o, Run&) { set_counts(o, -1); }},
        {"null-type", "MPI_DATATYPE_NULL", "2.5.1", "MPI_ERR_TYPE", has_data,
         [](CollectiveCall& o, Run&) { set_types(o, MPI_DATATYPE_NULL); }},
        // A reduction over a derived datatype would need another operation as well.
        {"uncommitted-type", "a datatype that was not committed", "5.1.9", "MPI_ERR_TYPE",
         [](const Collective& call) { return has_data(call) && !has_op(call); },
         [](CollectiveCall& o, Run& run) { set_types(o, make_uncommitted_type(run)); }},
        {"root-too-high", "a root equal to the communicator's size", "6.1", "MPI_ERR_ROOT", has_root,
         [](CollectiveCall& o, Run& run) { o.root = run.size(); }},
        {"negative-root", "a root of -77", "6.1", "MPI_ERR_ROOT", has_root,
         [](CollectiveCall& o, Run&) { o.root = -77; }},
        {"mpi-root", "MPI_ROOT on an intracommunicator", "6.2.3", "MPI_ERR_ROOT", has_root,
         [](CollectiveCall& o, Run&) { o.root = MPI_ROOT; }},
        {"null-op", "MPI_OP_NULL", "2.5.1", "MPI_ERR_OP", has_op, [](CollectiveCall& o, Run&) { o.op = MPI_OP_NULL; }},
        {"maxloc-on-ints", "MPI_MAXLOC on plain ints", "6.9.4", "MPI_ERR_OP", has_op,
         [](CollectiveCall& o, Run&) { o.op = MPI_MAXLOC; }},
        {"bitwise-on-floats", "MPI_BAND on floats", "6.9.2", "MPI_ERR_OP", has_op,
         [](CollectiveCall& o, Run&) {
             o.op = MPI_BAND;
             set_types(o, MPI_FLOAT);
         }},
        {"replace", "MPI_REPLACE, which is for one-sided calls", "12.3.4", "MPI_ERR_OP", has_op,
         [](CollectiveCall& o, Run&) { o.op = MPI_REPLACE; }},
        {"no-topology", "a communicator without a topology", "8.6", "MPI_ERR_TOPOLOGY", has_topology,
         [](CollectiveCall& o, Run& run) { o.comm = run.comm(); }},
    };
}

void call_collective(Run& run, const CollectiveConfig& config, const Collective& call, const ArgumentError* error) {
    CollectiveCall& collective_call =
        CollectiveCall::prepare(run, config.make_communicator(run, call), config.make_arguments(call));
    if (error != nullptr) error->inject(collective_call, run);
    run.mark_ready();
    collective_call.execute();
}

void add_call(Catalog& catalog, const CollectiveConfig& config, const Collective& call, const std::string& section) {
    const std::string id_prefix =
        std::string("argument/") + (config.mode == Mode::blocking ? "" : "i") + call.name + "/";
    const std::string purpose_prefix = config.make_arguments(call).get_function_name() + " is given ";
    const Case control_case{.id = id_prefix + "legal",
                            .purpose = purpose_prefix + "valid arguments",
                            .section = section,
                            .body = [config, &call](Run& run) { call_collective(run, config, call, nullptr); }};
    for (const ArgumentError& error : list_argument_errors()) {
        if (!error.applies_to(call)) continue;
        const Case erroneous{.id = id_prefix + error.name,
                             .purpose = purpose_prefix + error.description,
                             .section = error.section + " and " + section,
                             .body = [config, &call, error](Run& run) { call_collective(run, config, call, &error); },
                             .quick = id_prefix == "argument/reduce/"};
        catalog.add_erroneous(make_invalid_argument_case(erroneous, error.expected_class), control_case);
    }
}

const Registration collective_cases([](Catalog& catalog) {
    for (const Collective& call : list_collectives()) add_call(catalog, {}, call, call.section);
    const CollectiveConfig nonblocking{.mode = Mode::nonblocking};
    add_call(catalog, nonblocking, find_collective("bcast"), "6.12.2");
    add_call(catalog, nonblocking, find_collective("scatter"), "6.12.4");
    add_call(catalog, nonblocking, find_collective("allreduce"), "6.12.8");
});

}  // namespace
}  // namespace mpisafe::conformance
