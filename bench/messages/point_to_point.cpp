// latency/..., bandwidth/..., bibandwidth/... and message-rate/...
#include <algorithm>
#include <array>
#include <random>
#include <vector>

#include "bench/messages/payload.hpp"
#include "bench/mpi/introspection.hpp"
#include "bench/mpi/workload.hpp"

namespace mpisafe::bench {
namespace {

enum class Metric { latency, bandwidth, bibandwidth, message_rate };
constexpr std::array metric_names{"latency", "bandwidth", "bibandwidth", "message-rate"};

enum class Pattern {
    steady,
    wildcard,
    changing_tag,
    changing_type,
    random_tag,
    random_type,
    echo,
    shuffled,
    columns,
    header
};
constexpr std::array pattern_names{"steady",      "wildcard", "changing-tag", "changing-type", "random-tag",
                                   "random-type", "echo",     "shuffled",     "columns",       "header"};

struct P2pConfig {
    Metric metric;
    Datatype datatype = Datatype::basic;
    Pattern pattern = Pattern::steady;
    int window = 0;

    [[nodiscard]] bool varies_tag() const { return pattern == Pattern::changing_tag || pattern == Pattern::random_tag; }
    [[nodiscard]] bool varies_type() const {
        return pattern == Pattern::changing_type || pattern == Pattern::random_type;
    }
};

constexpr int max_portable_tag = 32767;
constexpr int random_key_count = max_portable_tag + 1;

// The same on every rank. Consecutive keys differ modulo 3, so they select different tags and different datatypes.
std::vector<std::uint16_t> make_random_keys() {
    std::vector<std::uint16_t> keys{0};
    for (std::mt19937 random(1); keys.size() < random_key_count;) {
        const auto key = static_cast<std::uint16_t>(random() % random_key_count);
        if (key % 3 != keys.back() % 3) keys.push_back(key);
    }
    return keys;
}

// Rank r of the lower half, the initiator, is paired with r + rank_count / 2, which block placement puts on another
// host. Message rate uses every pair; the other metrics use only rank 0's.
class PointToPointWorkload final : public Workload {
public:
    PointToPointWorkload(const P2pConfig& config, int bytes, int rank, int rank_count)
        : config_(config),
          pair_count_(config.metric == Metric::message_rate ? rank_count / 2 : 1),
          is_initiator_(rank < rank_count / 2),
          peer_(is_initiator_ ? rank + rank_count / 2 : rank - rank_count / 2),
          is_active_(std::min(rank, peer_) < pair_count_),
          is_bidirectional_(config.metric == Metric::latency || config.metric == Metric::bibandwidth),
          sends_(is_active_ && (is_bidirectional_ || is_initiator_)),
          receives_(is_active_ && (is_bidirectional_ || !is_initiator_)),
          window_(std::max(config.window, 1)),
          layout_(config.datatype, bytes, uses_columns() ? window_ : 1),
          send_buffer_(sends_ ? layout_.extent : 0),
          // Pending receives must not overlap, so each has its own slot. Sends may share a buffer.
          receive_buffer_(receives_ ? layout_.extent * (uses_columns() ? 1 : window_) : 0),
          requests_(2 * static_cast<std::size_t>(window_)),
          tag_mask_(config.varies_tag() ? max_portable_tag : 0) {
        send_buffer_.fill_with_payload(rank);
        for (int slot = 0; slot < window_; ++slot)
            slot_offsets_.push_back(slot * (uses_columns() ? 1 : layout_.extent));
        if (config.pattern == Pattern::shuffled) std::ranges::shuffle(slot_offsets_, std::mt19937(window_));
        types_.fill(layout_.type);
        if (config.varies_type()) types_ = {MPI_INT, MPI_FLOAT, MPI_UNSIGNED};
        if (config.pattern == Pattern::random_tag || config.pattern == Pattern::random_type)
            random_keys_ = make_random_keys();
    }

    void run_steps(const Calls& calls, int first_step, int step_count) override {
        if (!is_active_) return;
        const Calls mpi = config_.pattern == Pattern::header ? make_header_calls(calls) : calls;
        for (int step = first_step; step < first_step + step_count; ++step) {
            if (config_.metric == Metric::latency) {
                const bool has_received = step > first_step || !is_initiator_;
                run_ping_pong(mpi, step, is_echo() && has_received ? get_slot(0) : send_buffer_.data());
            } else {
                stream_window(mpi, step);
            }
        }
        key_offset_ = (key_offset_ + step_count * window_) % random_key_count;
    }

    void poison_buffers() override { receive_buffer_.poison(); }

    [[nodiscard]] bool is_payload_valid(int /*last_step*/) const override {
        if (!receives_) return true;
        std::vector<Word> expected(receive_buffer_.get_words().size(), poison_word);
        for (const std::size_t offset : slot_offsets_) {
            for (std::size_t i = 0; i < layout_.extent; i += layout_.stride)
                expected[offset + i] = compute_payload_word(is_echo() ? 0 : peer_, i);
        }
        return std::ranges::equal(expected, receive_buffer_.get_words());
    }

    [[nodiscard]] bool has_safe_variant() const override {
        return is_wrapped(config_.metric == Metric::latency ? "MPI_Recv" : "MPI_Irecv");
    }

    [[nodiscard]] int get_messages_per_step() const override {
        return window_ * pair_count_ * (is_bidirectional_ ? 2 : 1);
    }

private:
    [[nodiscard]] bool uses_columns() const { return config_.pattern == Pattern::columns; }
    [[nodiscard]] bool is_echo() const { return config_.pattern == Pattern::echo; }
    [[nodiscard]] bool is_wildcard() const { return config_.pattern == Pattern::wildcard; }
    [[nodiscard]] int get_source() const { return is_wildcard() ? MPI_ANY_SOURCE : peer_; }
    // A message's key selects its tag and datatype. Random keys continue across rounds, and differ by direction.
    [[nodiscard]] int get_key(int message_index, bool from_initiator) const {
        if (random_keys_.empty()) return message_index;
        const int direction_offset = from_initiator ? 0 : random_key_count / 2;
        return random_keys_[(key_offset_ + message_index + direction_offset) % random_key_count];
    }
    [[nodiscard]] int get_send_tag(int key) const { return key & tag_mask_; }
    [[nodiscard]] int get_receive_tag(int key) const { return is_wildcard() ? MPI_ANY_TAG : get_send_tag(key); }
    [[nodiscard]] MPI_Datatype get_type(int key) const { return types_[key % types_.size()]; }
    [[nodiscard]] Word* get_slot(int slot) const { return receive_buffer_.data() + slot_offsets_[slot]; }

    void run_ping_pong(const Calls& mpi, int step, const Word* payload) {
        const int send_key = get_key(step, is_initiator_);
        const int receive_key = get_key(step, !is_initiator_);
        const auto send = [&] {
            mpi.send(payload, layout_.count, get_type(send_key), peer_, get_send_tag(send_key), MPI_COMM_WORLD);
        };
        if (is_initiator_) send();
        mpi.recv(get_slot(0), layout_.count, get_type(receive_key), get_source(), get_receive_tag(receive_key),
                 MPI_COMM_WORLD, MPI_STATUS_IGNORE);
        if (!is_initiator_) send();
    }

    void stream_window(const Calls& mpi, int step) {
        const int first_message = step * window_;
        int request_count = 0;
        for (int slot = 0; receives_ && slot < window_; ++slot) {
            const int key = get_key(first_message + slot, !is_initiator_);
            mpi.irecv(get_slot(slot), layout_.count, get_type(key), get_source(), get_receive_tag(key), MPI_COMM_WORLD,
                      &requests_[request_count++]);
        }
        for (int slot = 0; sends_ && slot < window_; ++slot) {
            const int key = get_key(first_message + slot, is_initiator_);
            mpi.isend(send_buffer_.data(), layout_.count, get_type(key), peer_, get_send_tag(key), MPI_COMM_WORLD,
                      &requests_[request_count++]);
        }
        mpi.waitall(request_count, requests_.data(), MPI_STATUSES_IGNORE);
        if (!is_bidirectional_) acknowledge_window(mpi);
    }

    // Keeps the sender from running more than one window ahead.
    void acknowledge_window(const Calls& mpi) const {
        Word token = 0;
        if (is_initiator_) {
            mpi.recv(&token, 1, MPI_INT, peer_, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
        } else {
            mpi.send(&token, 1, MPI_INT, peer_, 0, MPI_COMM_WORLD);
        }
    }

    P2pConfig config_;
    int pair_count_;
    bool is_initiator_;
    int peer_;
    bool is_active_;
    bool is_bidirectional_;
    bool sends_;
    bool receives_;
    int window_;
    MessageLayout layout_;
    Buffer send_buffer_;
    Buffer receive_buffer_;
    std::vector<MPI_Request> requests_;
    std::vector<std::size_t> slot_offsets_;  // in `receive_buffer_`
    int tag_mask_;
    std::array<MPI_Datatype, 3> types_{};
    std::vector<std::uint16_t> random_keys_;
    int key_offset_ = 0;
};

BenchmarkDescriptor describe_p2p(const P2pConfig& config, Sizes sizes, std::vector<Tag> selected) {
    if (config.pattern != Pattern::header) selected.push_back({tags::checker});
    if (config.varies_tag() || config.varies_type()) selected.push_back({tags::quick_tcp, {8}});  // costliest over TCP
    const std::string operation = metric_names.at(static_cast<std::size_t>(config.metric));
    const std::string datatype = datatype_names.at(static_cast<std::size_t>(config.datatype));
    const std::string pattern = pattern_names.at(static_cast<std::size_t>(config.pattern));
    return {.id = operation + "/" + (config.pattern == Pattern::steady ? datatype : pattern) +
                  (config.window > 0 ? "/window:" + std::to_string(config.window) : ""),
            .family = "point-to-point",
            .operation = operation,
            .datatype = datatype,
            .pattern = pattern,
            .window = config.window,
            .sizes = std::move(sizes),
            .tags = std::move(selected),
            .factory = make_factory<PointToPointWorkload>(config)};
}

std::vector<BenchmarkDescriptor> describe_point_to_point() {
    using enum Metric;
    using enum Datatype;
    using enum Pattern;
    const Sizes fine = make_geometric_sizes(8, 4 * mib);
    const Sizes coarse{8, 64, 512, 4 * kib, 16 * kib, 64 * kib, 512 * kib, 4 * mib};
    const Sizes small{8, 64, 512, 4 * kib, 64 * kib};
    const Sizes tiny{8, 64, 512, 4 * kib};
    const std::vector<Tag> common_tags{{tags::quick}, {tags::tcp}};
    const std::vector<Tag> main_tags{
        {tags::quick}, {tags::tcp}, {tags::quick_tcp, coarse}, {tags::headline, {8, 64 * kib}}};
    const Tag tcp_rate_tag{tags::tcp, {8, 4 * kib}};
    const std::vector<Tag> rate_tags{{tags::quick}, tcp_rate_tag};
    constexpr std::array derived_types{strided, structure, nested};

    std::vector<BenchmarkDescriptor> descriptors;
    const auto add = [&](const P2pConfig& config, const Sizes& sizes, const std::vector<Tag>& selected = {}) {
        descriptors.push_back(describe_p2p(config, sizes, selected));
    };
    add({latency}, fine, main_tags);
    for (const auto type : derived_types) add({latency, type}, coarse, common_tags);
    for (const auto pattern : {wildcard, changing_tag, changing_type})
        add({latency, basic, pattern}, coarse, common_tags);
    for (const auto pattern : {random_tag, random_type}) add({latency, basic, pattern}, tiny, common_tags);
    add({latency, basic, echo}, {8, 4 * kib, 64 * kib, 512 * kib}, common_tags);

    for (const auto metric : {bandwidth, bibandwidth}) {
        const bool is_one_way = metric == bandwidth;
        add({metric, basic, steady, 64}, is_one_way ? fine : coarse, is_one_way ? main_tags : common_tags);
        // Libraries pack large derived types so slowly that one round with a window of 64 would take seconds.
        for (const auto type : {basic, strided, structure, nested}) add({metric, type, steady, 4}, coarse);
    }

    add({message_rate, basic, steady, 16}, small, {{tags::quick}});
    add({message_rate, basic, steady, 64}, small, {{tags::quick}, tcp_rate_tag, {tags::many_ranks}});
    add({message_rate, basic, steady, 256}, small, {{tags::quick}});
    for (const auto type : derived_types) add({message_rate, type, steady, 64}, small, rate_tags);
    for (const auto pattern : {wildcard, changing_tag, changing_type})
        add({message_rate, basic, pattern, 64}, small, rate_tags);
    // Shuffled and column buffers interleave, so the layer's overlap check cannot use its fast path.
    for (const auto pattern : {random_tag, random_type, shuffled, columns})
        add({message_rate, basic, pattern, 64}, tiny, rate_tags);

    add({latency, basic, header}, {8}, common_tags);
    add({message_rate, basic, header, 64}, {8}, rate_tags);
    return descriptors;
}

const bool point_to_point_registered = register_benchmarks(10, describe_point_to_point());

}  // namespace
}  // namespace mpisafe::bench
