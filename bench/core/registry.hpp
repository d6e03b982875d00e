// The benchmarks of this program. Each workload's source file registers its own.
#pragma once

#include <functional>
#include <map>
#include <memory>
#include <set>
#include <string>
#include <variant>
#include <vector>

#include "bench/core/tags.hpp"

namespace mpisafe::bench {

class Workload;       // bench/mpi/workload.hpp
class GroupWorkload;  // bench/groups/group_workload.hpp

inline constexpr int kib = 1024;
inline constexpr int mib = 1024 * kib;
inline constexpr int min_group_members = 4;

// Bytes of one message (in a collective, what one rank sends to one peer), or the members of a group benchmark.
using Sizes = std::vector<int>;

struct Tag {
    const char* name;  // from tags.hpp
    Sizes sizes{};     // the tag applies to these sizes, or to all if empty
};

// For RankCoordinator, which calls it on every rank.
using MessageFactory = std::function<std::unique_ptr<Workload>(int bytes, int rank, int rank_count)>;

// For GroupCoordinator.
struct GroupFactory {
    enum class Scope {
        local,             // rank 0 creates and times the workload
        collective_setup,  // all members create it, and rank 0 times it
        collective,        // all members create and time it
    };
    std::function<std::unique_ptr<GroupWorkload>(int member_count)> create;
    Scope scope = Scope::local;
    bool first_call = false;  // every call gets newly created groups
};

// A series: one benchmark for each size. `family` to `extra_fields` are copied to its rows (results/bench.schema.json).
struct BenchmarkDescriptor {
    std::string id;  // without the final "/bytes:N" or "/members:N"
    std::string family;
    std::string operation;
    std::string datatype = "basic";
    std::string pattern = "steady";
    int window = 0;  // messages in flight; 0 unless streaming
    std::map<std::string, std::string> extra_fields{};
    Sizes sizes{};                 // empty in a group benchmark whose sizes double up to the world size
    bool has_fixed_sizes = false;  // --sizes does not apply
    int element_bytes = 1;         // the payload is the size rounded up to a multiple of this
    std::vector<Tag> tags{};
    std::variant<MessageFactory, GroupFactory> factory{};
};

// One series at one size.
struct Benchmark {
    const BenchmarkDescriptor& descriptor;
    int size;

    // Null in a message benchmark.
    [[nodiscard]] const GroupFactory* get_group_factory() const {
        return std::get_if<GroupFactory>(&descriptor.factory);
    }
    [[nodiscard]] std::string get_id() const;
    [[nodiscard]] int get_payload_bytes() const;
    [[nodiscard]] std::set<std::string> get_tags() const;
};

// Benchmarks run by ascending `order`. Returns true, so that the initializer of a namespace-scope constant can call it.
bool register_benchmarks(int order, std::vector<BenchmarkDescriptor> descriptors);

// Every registered series at its own sizes, or at `requested_sizes` if that is not empty.
std::vector<Benchmark> list_benchmarks(int world_size, const Sizes& requested_sizes);

// first, first * factor, ..., and then last.
Sizes make_geometric_sizes(int first, int last, int factor = 2);

}  // namespace mpisafe::bench
