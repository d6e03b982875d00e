// The ranks call different collectives or use different orders, or assume that a collective does not synchronize.
#include "conformance/cases/collective/config.hpp"

namespace mpisafe::conformance {
namespace {

CollectiveCall& prepare(Run& run, MPI_Comm comm, const CollectiveConfig& config, const std::string& call) {
    return CollectiveCall::prepare(run, comm, config.make_arguments(find_collective(call)));
}

std::string format_id_suffix(const CollectiveConfig& config) {
    return (config.is_large ? "/big/" : "/small/") + std::to_string(config.ranks) + "-ranks";
}

// The last rank calls a different collective from the others.
void add_other_call(Catalog& catalog, const std::string& standard_call, const CollectiveConfig& standard,
                    const std::string& deviating_call, const CollectiveConfig& deviating, bool quick = false) {
    const Arguments first = standard.make_arguments(find_collective(standard_call));
    const Arguments second = deviating.make_arguments(find_collective(deviating_call));
    const auto body = [=](Run& run) {
        MPI_Comm comm = standard.make_communicator(run, *first.call);
        CollectiveCall& collective_call =
            CollectiveCall::prepare(run, comm, run.is_erroneous() && run.is_last_rank() ? second : first);
        run.mark_ready();
        collective_call.execute();
    };
    catalog.add_with_control_case(
        {.id = "collective/call/" + first.get_function_name().substr(4) + "-" + second.get_function_name().substr(4) +
               (standard.is_inter() ? "/inter" : "") + format_id_suffix(standard),
         .purpose = "The last rank calls " + second.get_function_name() + ", the others " + first.get_function_name(),
         .section = standard.mode == deviating.mode      ? "6.14"
                    : deviating.mode == Mode::persistent ? "6.13"
                                                         : "6.12",
         .ranks = standard.ranks,
         .body = body,
         .quick = quick,
         .missing = first.get_missing_feature().empty() ? second.get_missing_feature() : first.get_missing_feature()},
        "Every rank calls " + first.get_function_name());
}

void add_other_calls(Catalog& catalog) {
    const std::vector<std::pair<std::string, std::string>> call_pairs{{"bcast", "barrier"},
                                                                      {"bcast", "scatter"},
                                                                      {"gather", "gatherv"},
                                                                      {"gather", "allgather"},
                                                                      {"scatter", "gather"},
                                                                      {"reduce", "allreduce"},
                                                                      {"allgather", "alltoall"},
                                                                      {"alltoallv", "alltoallw"},
                                                                      {"scan", "exscan"},
                                                                      {"allreduce", "scan"},
                                                                      {"reduce-scatter-block", "reduce-scatter"},
                                                                      {"neighbor-allgather", "allgather"},
                                                                      {"neighbor-alltoall", "neighbor-allgather"}};
    for (const auto& [standard, deviating] : call_pairs) {
        add_other_call(catalog, standard, {.ranks = 3}, deviating, {.ranks = 3},
                       standard == "bcast" || standard == "scan");
        const CollectiveConfig nonblocking{.mode = Mode::nonblocking, .is_large = true};
        add_other_call(catalog, standard, nonblocking, deviating, nonblocking);
    }
    for (const std::string call : {"barrier", "bcast", "allreduce"}) {
        add_other_call(catalog, call, {}, call, {.mode = Mode::nonblocking}, call == "bcast");
        add_other_call(catalog, call, {.mode = Mode::nonblocking}, call, {.mode = Mode::persistent});
    }
    const CollectiveConfig persistent{.mode = Mode::persistent};
    add_other_call(catalog, "bcast", persistent, "reduce", persistent);
    const CollectiveConfig inter{.ranks = 4, .topology = CollectiveConfig::Topology::inter};
    add_other_call(catalog, "allreduce", inter, "barrier", inter);
}

// Both operations are begun in the given order, and then completed.
void execute_both(Run& run, CollectiveCall& first, CollectiveCall& second) {
    run.mark_ready();
    first.initiate();
    second.initiate();
    first.start_if_persistent();
    second.start_if_persistent();
    first.complete();
    second.complete();
}

void add_swapped(Catalog& catalog, const std::string& name, const CollectiveConfig& config, const Arguments& first,
                 const Arguments& second, const std::string& both) {
    const auto body = [=](Run& run) {
        CollectiveCall& first_call = CollectiveCall::prepare(run, run.comm(), first);
        CollectiveCall& second_call = CollectiveCall::prepare(run, run.comm(), second);
        run.is_erroneous() && run.is_last_rank() ? execute_both(run, second_call, first_call)
                                                 : execute_both(run, first_call, second_call);
    };
    catalog.add_with_control_case({.id = "collective/order/" + name + format_id_suffix(config),
                                   .purpose = "The last rank calls " + both + " in the opposite order",
                                   .section = config.mode == Mode::persistent ? "6.13" : "6.14",
                                   .ranks = config.ranks,
                                   .body = body,
                                   .quick = config.ranks == 2 && config.mode == Mode::blocking,
                                   .missing = first.get_missing_feature()},
                                  "Every rank calls " + both + " in the same order");
}

void add_orders(Catalog& catalog) {
    for (const CollectiveConfig& config :
         {CollectiveConfig{}, CollectiveConfig{.ranks = 4, .is_large = true},
          CollectiveConfig{.ranks = 3, .mode = Mode::nonblocking}, CollectiveConfig{.mode = Mode::persistent}}) {
        const Arguments bcast = config.make_arguments(find_collective("bcast"));
        const Arguments reduce = config.make_arguments(find_collective("reduce"));
        const Arguments sum = config.make_arguments(find_collective("allreduce"));
        Arguments from_last = bcast;
        from_last.root = config.ranks - 1;
        Arguments maximum = sum;
        maximum.reduction = Reduction::maximum;
        const auto name = [](const Arguments& arguments) { return arguments.get_function_name().substr(4); };
        add_swapped(catalog, name(bcast) + "-" + name(reduce), config, bcast, reduce,
                    bcast.get_function_name() + " and " + reduce.get_function_name());
        add_swapped(catalog, name(bcast) + "-two-roots", config, bcast, from_last,
                    bcast.get_function_name() + " from two roots");
        add_swapped(catalog, name(sum) + "-two-ops", config, sum, maximum,
                    sum.get_function_name() + " with two operations");
    }
}

// The last rank skips a collective and goes on to MPI_Finalize.
void add_finalize(Catalog& catalog, const std::string& call, const CollectiveConfig& config, bool on_world,
                  bool quick = false) {
    const std::string function = config.make_arguments(find_collective(call)).get_function_name();
    const std::string where = on_world ? " on MPI_COMM_WORLD" : " on a duplicate of the world";
    const auto body = [=](Run& run) {
        CollectiveCall& collective_call = prepare(run, on_world ? MPI_COMM_WORLD : run.comm(), config, call);
        run.mark_ready();
        if (!run.is_erroneous() || !run.is_last_rank()) collective_call.execute();
        run.finish();
        CALL(MPI_Finalize, );
    };
    catalog.add_with_control_case(
        {.id = "collective/finalize/" + function.substr(4) + (on_world ? "/world" : "/dup") + format_id_suffix(config),
         .purpose = "The last rank calls MPI_Finalize, the others " + function + where,
         .section = "11.2.2",
         .ranks = config.ranks,
         .body = body,
         .quick = quick,
         .needs_own_launch = true},
        "Every rank calls " + function + where + ", and then MPI_Finalize");
}

// A rank that only sends in the collective then sends a message. In the erroneous case, its peer receives that message
// before it enters the collective.
void add_synchronization_case(Catalog& catalog, const std::string& call, const CollectiveConfig& config) {
    const Collective& chosen = find_collective(call);
    const int sender = chosen.flow == Flow::gather ? 1 : 0;
    const int receiver = 1 - sender;
    const auto body = [=](Run& run) {
        CollectiveCall& collective_call = prepare(run, run.comm(), config, call);
        int value = 0;
        const auto receive = [&] { CALL(MPI_Recv, &value, 1, MPI_INT, sender, 0, run.comm(), MPI_STATUS_IGNORE); };
        run.mark_ready();
        if (run.rank() == receiver && run.is_erroneous()) receive();
        collective_call.execute();
        if (run.rank() == sender) CALL(MPI_Send, &value, 1, MPI_INT, receiver, 0, run.comm());
        if (run.rank() == receiver && !run.is_erroneous()) receive();
    };
    const std::string start = "One rank calls " + chosen.function + " and then sends; its peer ";
    catalog.add_with_control_case({.id = "collective/synchronising/" + call + format_id_suffix(config),
                                   .purpose = start + "receives before it joins the collective",
                                   .section = "6.14",
                                   .ranks = config.ranks,
                                   .body = body,
                                   .quick = call == "bcast" && !config.is_large},
                                  start + "joins the collective and then receives");
}

void join_late(Run& run) {
    CollectiveCall& collective_call = prepare(run, run.comm(), {}, "allreduce");
    for (int pause = 0; run.is_last_rank() && pause < 200; ++pause) run.delay_with_progress();
    collective_call.execute();
}

void complete_in_any_order(Run& run) {
    CollectiveCall& first = prepare(run, run.comm(), {.mode = Mode::nonblocking}, "bcast");
    CollectiveCall& second = prepare(run, run.comm(), {.mode = Mode::nonblocking}, "allreduce");
    first.initiate();
    second.initiate();
    prepare(run, run.comm(), {}, "gather").execute();
    (run.is_last_rank() ? second : first).complete();
    (run.is_last_rank() ? first : second).complete();
}

void start_on_two_communicators(Run& run) {
    CollectiveCall& first = prepare(run, run.comm(), {.mode = Mode::nonblocking}, "bcast");
    CollectiveCall& second = prepare(run, make_reversed_comm(run), {.mode = Mode::nonblocking}, "allreduce");
    run.is_last_rank() ? execute_both(run, second, first) : execute_both(run, first, second);
}

void start_in_any_order(Run& run) {
    CollectiveCall& first = prepare(run, run.comm(), {.mode = Mode::persistent}, "bcast");
    CollectiveCall& second = prepare(run, run.comm(), {.mode = Mode::persistent}, "allreduce");
    first.initiate();
    second.initiate();
    (run.is_last_rank() ? second : first).start_if_persistent();
    (run.is_last_rank() ? first : second).start_if_persistent();
    first.complete();
    second.complete();
}

// Libraries recycle request objects, whatever their kind was.
void run_after_null_request(Run& run) {
    MPI_Request request = MPI_REQUEST_NULL;
    CALL(MPI_Send_init, nullptr, 0, MPI_INT, MPI_PROC_NULL, 0, run.comm(), &request);
    CALL(MPI_Start, &request);
    CALL(MPI_Wait, &request, MPI_STATUS_IGNORE);
    CALL(MPI_Request_free, &request);
    prepare(run, run.comm(), {.mode = Mode::persistent}, "allgather").execute();
}

// Starting a non-blocking collective is local.
void send_while_pending(Run& run) {
    CollectiveCall& collective_call = prepare(run, run.comm(), {.mode = Mode::nonblocking}, "allreduce");
    if (run.rank() == 1) run.wait_for_signal(0);
    collective_call.initiate();
    if (run.rank() == 0) run.send_signal(1);
    collective_call.complete();
}

void run_with_wildcard_pending(Run& run) {
    const Buffer& buffer = run.make_buffer(int_type, 4);
    MPI_Request request = MPI_REQUEST_NULL;
    if (run.rank() == 0) CALL(MPI_Irecv, buffer.data(), 4, MPI_INT, MPI_ANY_SOURCE, MPI_ANY_TAG, run.comm(), &request);
    prepare(run, run.comm(), {}, "alltoall").execute();
    if (run.is_last_rank())
        CALL(MPI_Send, run.make_filled_buffer(int_type, 4, 20).data(), 4, MPI_INT, 0, 0, run.comm());
    CALL(MPI_Wait, &request, MPI_STATUS_IGNORE);
    if (run.rank() == 0) buffer.expect(make_pattern(20));
}

void run_on_disjoint_groups(Run& run) {
    MPI_Comm newcomm = MPI_COMM_NULL;
    CALL(MPI_Comm_split, run.comm(), run.rank() % 2, 0, &newcomm);
    prepare(run, run.adopt_comm(newcomm), {}, run.rank() % 2 == 0 ? "allgather" : "allreduce").execute();
}

// Signatures must match in each direction, not between the two.
void gather_in_two_directions(Run& run) {
    Arguments arguments = CollectiveConfig{}.make_arguments(find_collective("allgather"));
    (run.rank() % 2 == 0 ? arguments.send : arguments.receive) = {double_type, 3};
    CollectiveCall::prepare(run, make_intercomm(run), arguments).execute();
}

void add_look_alikes(Catalog& catalog) {
    const auto add = [&](const std::string& name, const char* purpose, const char* section, int ranks,
                         void (*body)(Run&), const char* missing = "") {
        catalog.add_legal({.id = "collective/look-alike/" + name,
                           .purpose = purpose,
                           .section = section,
                           .ranks = ranks,
                           .body = body,
                           .quick = true,
                           .missing = missing});
    };
    add("late-rank", "One rank joins MPI_Allreduce a fifth of a second late", "6.1", 2, join_late);
    add("completed-in-any-order",
        "Ranks complete two non-blocking collectives in different orders, after a blocking one", "6.12", 3,
        complete_in_any_order);
    add("two-communicators", "Ranks start non-blocking collectives on two communicators in different orders", "6.12", 2,
        start_on_two_communicators);
    add("started-in-any-order", "Ranks start two persistent collectives in different orders", "6.13", 2,
        start_in_any_order, needs_persistent_collectives);
    catalog.add_legal({.id = "collective/look-alike/after-null-request",
                       .purpose = "MPI_Allgather_init follows the freeing of a persistent send to MPI_PROC_NULL",
                       .section = "3.10 and 6.13",
                       .body = run_after_null_request,
                       .missing = needs_persistent_collectives});
    add("message-while-pending", "A rank starts MPI_Iallreduce and sends; its peer receives before it joins", "6.12", 2,
        send_while_pending);
    add("wildcard-pending", "A wildcard receive stays posted throughout MPI_Alltoall", "6.1", 3,
        run_with_wildcard_pending);
    add("disjoint-groups", "The two halves of a split call different collectives", "6.2.1", 4, run_on_disjoint_groups);
    add("two-directions", "The groups of an intercommunicator, of two ranks and one, gather different types", "6.7", 3,
        gather_in_two_directions);
}

const Registration registration([](Catalog& catalog) {
    add_other_calls(catalog);
    add_orders(catalog);
    add_finalize(catalog, "barrier", {}, true, true);
    add_finalize(catalog, "bcast", {}, true);
    add_finalize(catalog, "gatherv", {.ranks = 3}, true);
    add_finalize(catalog, "allreduce", {.ranks = 4, .is_large = true}, true);
    add_finalize(catalog, "allreduce", {.mode = Mode::nonblocking}, true);
    add_finalize(catalog, "allreduce", {}, false);
    for (const std::string call : {"bcast", "scatter", "gather", "reduce"}) {
        add_synchronization_case(catalog, call, {});
        add_synchronization_case(catalog, call, {.ranks = 3, .is_large = true});
    }
    add_look_alikes(catalog);
});

}  // namespace
}  // namespace mpisafe::conformance
