// A type mismatch and a truncation, through every call and kind of communicator.
#include "conformance/cases/type/exchange.hpp"

namespace mpisafe::conformance {
namespace {

struct Timing {
    Size size;
    Order order;
};
const std::vector<Timing> all_timings{{eager, Order::send_first},
                                      {eager, Order::receive_first},
                                      {rendezvous, Order::send_first},
                                      {rendezvous, Order::receive_first}};
// For a variant of a call whose basic form is tested with all timings.
const std::vector<Timing> two_timings{{eager, Order::receive_first}, {rendezvous, Order::send_first}};

void add_mismatches(Catalog& catalog, const std::string& name, Exchange legal, const std::string& purpose_suffix,
                    const std::string& section, const std::vector<Timing>& timings) {
    const std::string prefix = "type/" + name + "/";
    if (!catalog.is_requested(prefix)) return;
    for (const auto& [size, order] : timings) {
        if (legal.send.ready && order == Order::send_first) continue;
        legal.size = size;
        legal.order = order;
        const auto add = [&](const std::string& error_name, const Message& sent, const char* rule, bool quick) {
            Exchange erroneous = legal;
            erroneous.sent = sent;
            const std::string sections = section == rule ? section : rule + (" and " + section);
            catalog.add_erroneous(
                erroneous.make_case({.id = prefix + error_name, .section = sections, .quick = quick}, purpose_suffix),
                legal.make_case({.id = prefix + "legal", .section = section}, purpose_suffix));
        };
        const bool small = size.factor == 1;
        add("mismatch", {float_type, 4, "floats"}, "3.3.1", small && order == Order::receive_first);
        add("truncation", {int_type, 8, "ints"}, "3.2.4", !small && order == Order::send_first);
    }
}

void add_sends(Catalog& catalog) {
    for (const CallForm& form : list_send_forms()) {
        Exchange exchange{.send = form};
        if (form.ready) exchange.receive = find_by_name(list_receive_forms(), "irecv");
        const std::string purpose_suffix = ", by " + form.function;
        add_mismatches(catalog, "send/" + form.name, exchange, purpose_suffix, form.section, all_timings);
        exchange.large_count_send = true;
        add_mismatches(catalog, "send/" + form.name + "-c", exchange, purpose_suffix + "_c", form.section, two_timings);
    }
}

void add_receives(Catalog& catalog) {
    for (const CallForm& form : list_receive_forms()) {
        const std::string name = "receive/" + form.name;
        const std::string purpose_suffix = ", by " + form.function;
        add_mismatches(catalog, name, {.receive = form}, purpose_suffix, form.section, all_timings);
        add_mismatches(catalog, name + "-c", {.receive = form, .large_count_receive = true}, purpose_suffix + "_c",
                       form.section, two_timings);
        add_mismatches(catalog, "wildcard/" + form.name, {.receive = form, .any_source = true, .any_tag = true},
                       purpose_suffix + " from any source with any tag", form.section, two_timings);
    }
    add_mismatches(catalog, "wildcard/any-source", {.any_source = true}, " from MPI_ANY_SOURCE", "3.2.4", all_timings);
    add_mismatches(catalog, "wildcard/any-tag", {.any_tag = true}, " with MPI_ANY_TAG", "3.2.4", all_timings);
}

void add_completions(Catalog& catalog) {
    for (const Completion& completion : list_completions()) {
        if (completion.name == "wait") continue;  // completes every other case
        for (const std::string receive : {"irecv", "recv-init"}) {
            const CallForm form = find_by_name(list_receive_forms(), receive);
            add_mismatches(catalog, "completion/" + completion.name + "/" + receive,
                           {.receive = form, .completion = completion},
                           ", by " + form.function + " and " + completion.function, completion.section, two_timings);
        }
    }
}

void add_communicators(Catalog& catalog) {
    for (const CommunicatorKind& kind : list_communicator_kinds()) {
        add_mismatches(catalog, "communicator/" + kind.name, {.communicator = kind.make},
                       ", on a communicator from " + kind.function, kind.section, two_timings);
    }
}

const Registration registration([](Catalog& catalog) {
    add_sends(catalog);
    add_receives(catalog);
    add_completions(catalog);
    add_communicators(catalog);
});

}  // namespace
}  // namespace mpisafe::conformance
