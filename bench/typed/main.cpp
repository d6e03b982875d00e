// mpisafe-bench-typed: the typed API and its alternatives against unchecked transports. See docs/benchmarks.md.
#include "bench/mpi/program.hpp"
#include "bench/mpi/workload.hpp"
#include "bench/typed/mpi_backend.hpp"
#include "bench/typed/typed_backend.hpp"
#include "safety/typed/transports/mpi_transport.hpp"

#if MPISAFE_HAS_UCX
#include "bench/typed/ucx_backend.hpp"
#endif

namespace mpisafe::bench {
namespace {

enum class Interface { mpi, ucx };
enum class Payload { simple, record, compound };
constexpr std::array payload_names{"simple", "record", "compound"};
constexpr std::array method_names{"flat", "iovec", "serialised", "bytes", "datatype", "boost"};

// One payload, sent through one interface by `method` (the safe variant) and by `baseline` (the plain one).
struct TypedConfig {
    Interface interface;
    Payload payload;
    Method method;
    Method baseline;
    int window;

    [[nodiscard]] int get_element_bytes() const {
        return payload == Payload::simple ? sizeof(std::int32_t) : sizeof(Record);
    }
};

// Only one interface is open at a time, because a thread that has UCX open polls it in every wait.
struct Connection {
    void open(Interface requested) try {
        if (world && interface == requested) return;
        world.reset();
        std::unique_ptr<typed::Transport> new_transport;
#if MPISAFE_HAS_UCX
        if (requested == Interface::ucx) new_transport = std::make_unique<typed::UcxTransport>(MPI_COMM_WORLD);
#endif
        if (requested == Interface::mpi) new_transport = std::make_unique<typed::MpiTransport>(MPI_COMM_WORLD);
        interface = requested;
        transport = new_transport.get();
        world.emplace(std::move(new_transport), limits);
    } catch (const typed::Error& error) {
        std::fprintf(stderr, "mpisafe-bench-typed: %s.\n", error.what());
        MPI_Abort(MPI_COMM_WORLD, 1);
    }

    typed::Limits limits;
    Interface interface = Interface::mpi;
    typed::Transport* transport = nullptr;
    std::optional<typed::Communicator> world;
};

template <class T>
std::unique_ptr<Backend> make_backend(Method method, Buffers<T>& buffers, const PeerInfo& peer_info,
                                      Connection& connection) {
    using enum typed::Encoding;
    if constexpr (typed::fastest_encoding<T> == flat) {
        if (method == Method::flat)
            return std::make_unique<TypedBackend<T, flat>>(buffers, peer_info, *connection.world);
    }
    if (method == Method::iovec) return std::make_unique<TypedBackend<T, iovec>>(buffers, peer_info, *connection.world);
    if (method == Method::serialised)
        return std::make_unique<TypedBackend<T, serialised>>(buffers, peer_info, *connection.world);
#if MPISAFE_HAS_BOOST_MPI
    if (method == Method::boost) return make_boost_backend(buffers, peer_info);
#endif
#if MPISAFE_HAS_UCX
    if (connection.interface == Interface::ucx) {
        return std::make_unique<UcxBackend>(buffers, peer_info,
                                            static_cast<typed::UcxTransport&>(*connection.transport));
    }
#endif
    return std::make_unique<MpiBackend>(buffers, peer_info, method);
}

// Between rank 0 and the first rank of the upper half.
class TypedWorkload final : public Workload {
public:
    TypedWorkload(const TypedConfig& config, Connection* connection, int bytes, int rank, int rank_count)
        : window_(config.window), is_initiator_(rank == 0), is_active_(is_initiator_ || rank == rank_count / 2) {
        connection->open(config.interface);
        if (!is_active_) return;
        const PeerInfo peer_info{MPI_COMM_WORLD, is_initiator_ ? rank_count / 2 : 0, window_};
        const int count = (bytes + config.get_element_bytes() - 1) / config.get_element_bytes();
        const int receive_count = window_ == 0 ? 1 : is_initiator_ ? 0 : window_;
        const auto prepare = [&]<class T>(std::type_identity<T> /*payload*/, std::span<VariantState> variants) {
            const auto buffers = std::make_shared<Buffers<T>>(count, receive_count);
            for (VariantState& variant : variants) {
                const Method method = &variant == variants_.data() ? config.baseline : config.method;
                variant.buffers = buffers;
                variant.backend = make_backend(method, *buffers, peer_info, *connection);
            }
        };
        if (config.payload == Payload::simple) {
            prepare(std::type_identity<std::int32_t>(), variants_);
        } else if (config.payload == Payload::record) {
            prepare(std::type_identity<Record>(), variants_);
        } else if (config.baseline != Method::bytes) {
            prepare(std::type_identity<Compound>(), variants_);
        } else {  // raw bytes cannot carry a vector, so the baseline sends the same values as flat records
            prepare(std::type_identity<Record>(), std::span(variants_).first(1));
            prepare(std::type_identity<Compound>(), std::span(variants_).last(1));
        }
    }

    void run_steps(const Calls& calls, int /*first_step*/, int step_count) override {
        if (!is_active_) return;
        VariantState& variant = variants_[calls.wrapped ? 1 : 0];
        variant.has_run = true;
        Backend& backend = *variant.backend;
        for (int step = 0; step < step_count; ++step) {
            if (window_ == 0) {
                if (is_initiator_) backend.send();
                backend.receive();
                if (!is_initiator_) backend.send();
            } else if (is_initiator_) {
                backend.send_window();
            } else {
                backend.receive_window();
            }
        }
    }

    void poison_buffers() override {
        for (VariantState& variant : variants_) {
            if (is_active_) variant.buffers->poison();
            variant.has_run = false;
        }
    }

    [[nodiscard]] bool is_payload_valid(int /*last_step*/) const override {
        return std::ranges::all_of(variants_, [](const VariantState& variant) {
            return !variant.has_run || variant.buffers->is_payload_valid();
        });
    }

    [[nodiscard]] bool has_safe_variant() const override { return true; }
    [[nodiscard]] int get_messages_per_step() const override { return window_ > 0 ? window_ : 2; }

private:
    struct VariantState {
        std::shared_ptr<ValidatedBuffers> buffers;
        std::unique_ptr<Backend> backend;
        bool has_run = false;
    };

    int window_;
    bool is_initiator_;
    bool is_active_;
    std::array<VariantState, 2> variants_;  // the baseline, and the method under test
};

std::vector<Tag> select_typed_tags(const TypedConfig& config) {
    const bool is_latency = config.window == 0;
    const bool is_simple = config.payload == Payload::simple;
    if (is_simple && config.method == Method::flat) {
        const Sizes sizes = is_latency ? Sizes{8, 64 * kib} : Sizes{64 * kib};
        return {{tags::tcp}, {tags::quick, sizes}, {tags::headline, sizes}};
    }
    if (!is_latency) return {};
    std::vector<Tag> selected{{tags::quick, {64 * kib}}};
    if (config.payload == Payload::compound && config.method == Method::iovec) selected.push_back({tags::tcp});
    if ((is_simple && config.method < Method::bytes) || config.baseline == Method::boost)
        selected.push_back({tags::headline, {64 * kib}});
    return selected;
}

BenchmarkDescriptor describe_typed(const TypedConfig& config, Connection& connection) {
    const std::string interface = config.interface == Interface::mpi ? "mpi" : "ucx";
    const std::string payload = payload_names.at(static_cast<std::size_t>(config.payload));
    const std::string method = method_names.at(static_cast<std::size_t>(config.method));
    const std::string baseline = method_names.at(static_cast<std::size_t>(config.baseline));
    const std::string operation = config.window == 0 ? "latency" : "bandwidth";
    Sizes sizes = config.baseline == Method::bytes ? make_geometric_sizes(64, mib, 4) : Sizes{kib, 64 * kib};
    if (config.payload == Payload::simple) sizes.insert(sizes.begin(), {4, 8, 16});
    return {.id = "typed/" + interface + "/" + payload + "/" + operation + "/" + method +
                  (config.baseline == Method::bytes ? "" : "-vs-" + baseline) +
                  (config.window == 0 ? "" : "/window:" + std::to_string(config.window)),
            .family = "typed",
            .operation = operation,
            .datatype = payload,
            .window = config.window,
            .extra_fields = {{"interface", interface}, {"method", method}, {"baseline", baseline}},
            .sizes = sizes,
            .element_bytes = config.get_element_bytes(),
            .tags = select_typed_tags(config),
            .factory = make_factory<TypedWorkload>(config, &connection)};
}

// The series of one interface are consecutive, so that `connection` opens it once.
void register_typed_benchmarks(Interface interface, Connection& connection) {
    using enum Method;
    for (const Payload payload : {Payload::simple, Payload::record, Payload::compound}) {
        const auto add = [&](Method method, Method baseline) {
            for (const int window : {0, 64})
                register_benchmarks(10, {describe_typed({interface, payload, method, baseline, window}, connection)});
        };
        if (payload != Payload::compound) add(flat, bytes);
        add(iovec, bytes);
        add(serialised, bytes);
        for (const Method alternative : {datatype, boost}) {
            if (interface != Interface::mpi || (alternative == boost && !MPISAFE_HAS_BOOST_MPI)) continue;
            add(alternative, bytes);
            if (payload == Payload::compound) add(iovec, alternative);
        }
    }
}

}  // namespace
}  // namespace mpisafe::bench

int main(int argc, char** argv) {
    using namespace mpisafe::bench;
    Connection connection;
    // Disables header elision, to time messages whose type or length differs from the previous message's.
    char** const end = std::remove(argv + 1, argv + argc, std::string_view("--without-pacts"));
    if (end != argv + argc) connection.limits.bare_bytes = 0;
    argc = static_cast<int>(end - argv);
    *end = nullptr;
    register_typed_benchmarks(Interface::mpi, connection);
    if (MPISAFE_HAS_UCX) register_typed_benchmarks(Interface::ucx, connection);
    return run_program(argc, argv,
                       {"Times the typed API against unchecked transports, in paired rounds.", make_rank_coordinator});
}
