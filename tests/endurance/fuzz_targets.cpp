#include <deque>
#include <fstream>
#include <sstream>

#include "harness/conform/rank_log.hpp"
#include "harness/results/layer_log.hpp"
#include "harness/support/files.hpp"
#include "safety/core/collectives/rank_argument_report.hpp"
#include "safety/core/deadlock/wait_graph.hpp"
#include "safety/core/signature/type_match.hpp"
#include "safety/core/support/serialization.hpp"
#include "safety/typed/api/communicator.hpp"
#include "safety/typed/engine/engine.hpp"
#include "tests/endurance/fuzz_target.hpp"

namespace mpisafe::fuzz {

struct Sample {
    std::int32_t id = 0;
    std::string label;
    std::vector<std::vector<float>> rows;
};
MPISAFE_RECORD(Sample, id, label, rows);

namespace {

using Inputs = std::vector<std::string>;

const Signature integer = Signature::basic("MPI_INT", Encoding::signed_integer, 4);
const Signature real = Signature::basic("MPI_DOUBLE", Encoding::real, 8);
const Signature mixed = Signature::record({integer.times(3), real}, true);

Inputs descriptions() {
    Signature deep = mixed;
    for (int level = 0; level < 60; ++level) deep = Signature::record({real, deep}, false);
    return {integer.unit->describe(), mixed.unit->describe(), deep.unit->describe()};
}

// As a receiver judges a message of that type.
bool read_description(const std::string& input) {
    const Signature sent{SignatureNode::from_description(input), 1};
    require(!sent.text().empty() && match_types(*sent.unit, *sent.unit, sent.bytes()) == TypeMatch::exact);
    const TypeMatch verdict = match_types(*sent.unit, *mixed.unit, sent.bytes());
    require(verdict == TypeMatch::exact || !format_first_difference(verdict, sent, *mixed.unit).empty());
    return !sent.unit->digest().matches_anything();
}

RankArgumentReport own_testimony() {
    return {0,
            0,
            "passed 1 x MPI_INT",
            "a.c:1",
            {{1, {DataChecksum::of(integer), "1 x MPI_INT"}}},
            {{RankArgumentReport::each_peer, {DataChecksum::of(real), "1 x MPI_DOUBLE"}}}};
}

Inputs reports() {
    return {own_testimony().encode(), RankArgumentReport{1, 1, "had no part", "b.c:2", {}, {}}.encode()};
}

bool read_testimony(const std::string& input) try {
    require(
        !format_mismatch({own_testimony(), RankArgumentReport::decode(input)}, MismatchKind::signature, false).empty());
    return true;
} catch (const wire::DecodeError&) {
    return false;
}

WaitState stuck_behind(int rank) { return {1, true, false, true, false, {{rank, 1}}, {7}, {7}, "waits"}; }

Inputs standings() { return {wire::encode(stuck_behind(0)), wire::encode(WaitState{})}; }

bool read_standing(const std::string& input) try {
    WaitGraph graph(0, stuck_behind(1));
    graph.add(1, wire::decode<WaitState>(input));
    require(graph.next() || !graph.proves_deadlock() || !graph.describe().empty());
    return true;
} catch (const wire::DecodeError&) {
    return false;
}

Inputs transcripts() {
    return {
        "[mpisafe-cases 1] start 2\n[mpisafe-cases 1] begin type/x\nmpisafe: error[truncation]: rank 1\n"
        "text[mpisafe-cases 1] note key value\n[mpisafe-cases 1] waiting MPI_Recv\n[mpisafe-cases 1] end\n"
        "[mpisafe-cases 1] finalize\n[mpisafe-cases 1] exit\n"};
}

bool read_transcript(const std::string& input) {
    RankLog log;
    std::istringstream lines(input);
    for (std::string line; std::getline(lines, line);) log.add(line);
    return log.exited;
}

Inputs layer_logs() {
    return {R"({"event":"start","rank":0,"size":2}
{"event":"finding","severity":"error","check":"truncation","rank":1,"call":"MPI_Recv","location":"a.c:1","text":"x"}
{"event":"abort","rank":1,"code":3}
{"event":"finish","rank":0,"checked":12,"unchecked":0}
)"};
}

bool read_log(const std::string& input) {
    static const TemporaryDirectory folder;
    std::ofstream(folder.path() / "rank0.jsonl") << input;
    return read_layer_log(folder.path()).finished == 1;
}

// Plays rank 0 to the engine of rank 1, by handing back whatever that sends.
struct Mirror : typed::Transport {
    std::map<typed::Channel, std::deque<std::string>> waiting;
    std::vector<std::optional<typed::ReceiveInfo>> arrivals;  // by ticket

    [[nodiscard]] int rank() const override { return 1; }
    [[nodiscard]] int size() const override { return 2; }

    void send(typed::Envelope to, std::span<const std::byte> bytes) override {
        waiting[to.channel].emplace_back(reinterpret_cast<const char*>(bytes.data()), bytes.size());
    }
    typed::ReceiveInfo receive(typed::Envelope from, std::span<std::byte> buffer) override {
        std::deque<std::string>& channel = waiting[from.channel];
        if (channel.empty()) throw typed::Error(typed::Fault::closed, "nothing was sent");
        const std::size_t bytes = channel.front().copy(reinterpret_cast<char*>(buffer.data()), buffer.size());
        channel.pop_front();
        return {0, 0, bytes};
    }

    Handle start_send(typed::Envelope to, std::span<const std::byte> bytes) override { return send(to, bytes), 0; }
    Handle start_synchronous_send(typed::Envelope to, std::span<const std::byte> bytes) override {
        return start_send(to, bytes);
    }
    bool test_send(Handle /*handle*/) override { return true; }
    void wait_sends(std::span<const Handle> handles, std::size_t& next) override { next = handles.size(); }
    [[nodiscard]] std::size_t get_segment_bytes(int /*rank*/) const override { return 0; }

    // Only shutdown waits on the other channels, and a count of zero lets it finish.
    Handle start_receive(typed::Envelope from, std::span<std::byte> buffer) override {
        std::optional<typed::ReceiveInfo> arrival;
        if (from.channel == typed::Channel::payload) arrival = receive(from, buffer);
        if (from.channel == typed::Channel::control && from.tag == typed::detail::shutdown_count_tag)
            arrival = {0, 0, buffer.size()};
        arrivals.push_back(arrival);
        return arrivals.size() - 1;
    }
    std::optional<typed::ReceiveInfo> test_receive(Handle handle) override { return arrivals[handle]; }
    void test_receives(std::span<const Handle> handles, std::size_t& next, std::size_t* lengths) override {
        if (next < handles.size() && arrivals[handles[next]]) *lengths = arrivals[handles[next++]]->bytes;
    }
    std::optional<typed::ReceiveInfo> cancel_receive(Handle /*handle*/) override { return std::nullopt; }
    bool try_cancel_receive(Handle /*handle*/) override { return true; }
};

// Sends `value`, and receives it with its header replaced by `header`. If `header` is empty, sets it to the real one.
template <typed::Encoding encoding, class T>
bool reflect(const T& value, std::string& header) {
    auto* mirror = new Mirror;
    typed::detail::Engine engine(std::unique_ptr<typed::Transport>(mirror), {.message_bytes = 1 << 20});
    engine.sender().send(typed::detail::make_send_buffer<encoding>(value), 0, 0);
    std::string& travelling = mirror->waiting[typed::Channel::header].front();
    header.empty() ? header = travelling : travelling = header;
    try {
        T arrived{};
        engine.receiver().receive(typed::detail::make_receive_buffer<encoding>(arrived), 0, 0);
        return true;
    } catch (const typed::Error&) {
        return false;
    }
}

constexpr int frame_kinds = 4;

bool reflect_kind(int kind, std::string& header) {
    using enum typed::Encoding;
    const Sample sample{1, "one", {{1, 2}, std::vector<float>(5000)}};
    if (kind < 2) return reflect<flat>(std::vector<int>(kind == 0 ? 3 : 2000), header);
    return kind == 2 ? reflect<iovec>(sample, header) : reflect<serialised>(std::vector{sample, Sample{}}, header);
}

Inputs frames() {
    Inputs all(frame_kinds);
    for (int kind = 0; kind < frame_kinds; ++kind) {
        reflect_kind(kind, all[kind]);
        all[kind].insert(0, 1, static_cast<char>(kind));
    }
    return all;
}

// The first byte is the kind. The checksum is recomputed, since it would otherwise reject almost every mutation.
bool read_frame(const std::string& input) {
    using namespace typed::detail;
    if (input.size() < 2) return false;
    const int kind = static_cast<unsigned char>(input[0]) % frame_kinds;
    std::string header = input.substr(1);
    if (PayloadInfo payload; kind != 0 && header.size() >= inline_data_offset) {
        std::memcpy(&payload, &header[sizeof(TypeTag)], sizeof payload);
        payload.checksum = payload.compute_checksum();
        std::memcpy(&header[sizeof(TypeTag)], &payload, sizeof payload);
    }
    return reflect_kind(kind, header);
}

}  // namespace

std::map<std::string, Target> targets() {
    return {{"description", {descriptions, read_description}},
            {"testimony", {reports, read_testimony}},
            {"standing", {standings, read_standing}},
            {"transcript", {transcripts, read_transcript}},
            {"layer_log", {layer_logs, read_log}},
            {"frame", {frames, read_frame}}};
}

}  // namespace mpisafe::fuzz
