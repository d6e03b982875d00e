// typed/<transport>/<error>/<form>/<size>: rank 0 sends a different type or count from the one that rank 1 receives.
#include "conformance/typed/expected_error.hpp"

namespace mpisafe::conformance {
namespace {

using typed::Communicator;
using typed::Fault;

template <class First, class Second>
struct Pair {
    First first;
    Second second;
    bool operator==(const Pair&) const = default;
    friend MPISAFE_RECORD(Pair, first, second);
};

struct PaddedPair {
    char first;
    alignas(2) char second;
};
MPISAFE_RECORD(PaddedPair, first, second);

enum class Form { blocking, request, exchange };

struct MessageConfig {
    std::string transport;
    Form form;
    std::size_t count;
};

// Above every legal message here, and below the one that is too large.
constexpr typed::Limits limits{.message_bytes = 1 << 20};

std::unique_ptr<Communicator> create_communicator(const Run& run, const MessageConfig& config) {
#if MPISAFE_HAS_UCX
    if (config.transport == "ucx") return std::make_unique<typed::UcxCommunicator>(run.comm(), limits);
#endif
    return config.transport == "mpi" ? std::make_unique<typed::MpiCommunicator>(run.comm(), limits) : nullptr;
}

// One kind of mismatch. In the control case, the receiver gets `count` copies of `valid_value`.
template <class T>
struct Mismatch {
    Fault fault;
    T valid_value;
    std::function<void(Communicator&, std::size_t count)> send_mismatched;

    void operator()(Run& run, const MessageConfig& config) const {
        const std::unique_ptr<Communicator> world = create_communicator(run, config);
        const std::vector<T> expected(config.count, valid_value);
        if (run.rank() == 0) {
            run.is_erroneous() ? send_mismatched(*world, config.count) : world->send(expected, 1);
            return world->send(expected, 1);
        }
        const std::vector<T> before(config.count);
        std::vector<T> buffer = before;
        const ExpectedError result(fault, [&] {
            if (config.form == Form::request) {
                buffer = world->ireceive(buffer, 0).wait();
            } else if (fault == Fault::length_mismatch) {
                receive(*world, config.form, std::span(buffer));
            } else {
                receive(*world, config.form, buffer);
            }
        });
        result.report(run, buffer == (result.was_thrown() ? before : expected),
                      world->receive<std::vector<T>>(0) == expected);
    }

    static void receive(Communicator& world, Form form, auto&& buffer) {
        form == Form::blocking ? (void)world.receive(buffer, 0) : (void)world.exchange(typed::receiving(buffer, 0));
    }
};

template <typed::Encoding encoding = typed::Encoding::fastest, class T>
auto make_sender(const T& value, int more = 0) {
    return
        [=](Communicator& world, std::size_t count) { world.send<encoding>(std::vector<T>(count + more, value), 1); };
}

struct Entry {
    const char* name;
    const char* purpose;
    Fault fault;
    std::function<void(Run&, const MessageConfig&)> body;
};

template <class T, class Send>
Entry make_entry(const char* name, const char* purpose, Fault fault, T valid_value, Send send_mismatched) {
    return {name, purpose, fault, Mismatch<T>{fault, std::move(valid_value), send_mismatched}};
}

std::vector<Entry> list_entries() {
    using Compound = Pair<int, std::vector<float>>;
    constexpr Fault type = Fault::type_mismatch;
    return {
        make_entry("basic", "Sends floats to a receive of ints", type, 7, make_sender(7.0F)),
        make_entry("sign", "Sends unsigned ints to a receive of ints", type, 7, make_sender(7U)),
        make_entry("member-order", "Sends records of {float, int} to a receive of {int, float}", type,
                   Pair<int, float>{1, 2}, make_sender(Pair<float, int>{1, 2})),
        make_entry("layout", "Sends records whose members lie at other offsets", type, Pair<char, char>{1, 2},
                   make_sender(PaddedPair{1, 2})),
        make_entry("heap-member", "Sends records with a vector of ints to a receive of ones with a vector of floats",
                   type, Compound{1, {2, 3}}, make_sender(Pair<int, std::vector<int>>{1, {2, 3}})),
        make_entry("encoding", "Sends serialised ints to a receive of flat ones", type, 7,
                   make_sender<typed::Encoding::serialised>(7)),
        make_entry("longer", "Sends one element more than a span holds", Fault::length_mismatch, 7, make_sender(7, 1)),
        make_entry("shorter", "Sends one element fewer than a span holds", Fault::length_mismatch, 7,
                   make_sender(7, -1)),
        make_entry("too-large", "Sends more than the receiver's limit allows", Fault::too_large, 7,
                   make_sender(7, 1 << 18)),
    };
}

void add_variants(Catalog& catalog, const Entry& entry, const std::string& transport) {
    for (const auto& [form_name, form] :
         {std::pair{"blocking", Form::blocking}, {"request", Form::request}, {"exchange", Form::exchange}}) {
        if (form == Form::request && entry.fault == Fault::length_mismatch) continue;  // a request cannot own a span
        for (const auto& [size_name, count] : {std::pair{"short", 4}, {"long", 20'000}}) {
            const MessageConfig config{transport, form, static_cast<std::size_t>(count)};
            Case test_case =
                make_typed_case(transport + '/' + entry.name + '/' + form_name + '/' + size_name, entry.purpose, 2,
                                [body = entry.body, config](Run& run) { body(run, config); });
            test_case.quick =
                form == Form::blocking && count > 4 && (transport == "mpi" || entry.name == std::string("basic"));
            if (transport == "ucx" && MPISAFE_HAS_UCX == 0) test_case.missing = "the typed API's UCX transport";
            catalog.add_with_control_case(test_case, "Sends the type and length that the typed receive expects");
        }
    }
}

const Registration messages([](Catalog& catalog) {
    for (const Entry& entry : list_entries()) {
        for (const char* transport : {"mpi", "ucx"}) add_variants(catalog, entry, transport);
    }
});

}  // namespace
}  // namespace mpisafe::conformance
