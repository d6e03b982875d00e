// What the workloads of group benchmarks share. None of it uses MPI.
#pragma once

#include <array>

#include "bench/core/registry.hpp"

namespace mpisafe::bench {

class GroupWorkload {
public:
    virtual ~GroupWorkload() = default;

    // Seconds for `call_count` calls of MPI_x if `wrapped`, else of PMPI_x. If collective, the same on every member.
    virtual double measure_seconds(bool wrapped, int call_count) = 0;

    // Whether the call gives the correct result, through the layer too.
    virtual bool validate_result() = 0;

    [[nodiscard]] virtual bool uses_mpi() const { return true; }
};

// How the two operand groups relate. docs/groups.md defines each.
enum class Shape { identical, strided, reversed, shuffled, disjoint, half_overlapping, sparse };
inline constexpr std::array shape_names{"identical", "strided",          "reversed", "shuffled",
                                        "disjoint",  "half-overlapping", "sparse"};

// Two groups as lists of world ranks, with `member_count` processes in their union. The same on every rank.
struct Operands {
    Operands(Shape shape, int member_count);
    std::vector<int> first;
    std::vector<int> second;
};

// 0, 1, ..., count - 1.
std::vector<int> make_rank_sequence(std::size_t count);

// A series of the family "group", whose sizes double up to the world size.
// With `is_child`, the second group is created from the first, not from the world group.
BenchmarkDescriptor describe_group_series(const std::string& operation, Shape shape, GroupFactory factory,
                                          bool is_quick, bool is_child = false);

}  // namespace mpisafe::bench
