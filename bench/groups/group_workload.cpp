#include "bench/groups/group_workload.hpp"

#include <algorithm>
#include <numeric>
#include <random>

namespace mpisafe::bench {

Operands::Operands(Shape shape, int member_count) : first(make_rank_sequence(member_count)), second(first) {
    constexpr int sparse_stride = 1000;
    std::mt19937 random(member_count);
    const auto shuffle_both = [&] {
        std::ranges::shuffle(first, random);
        do {
            std::ranges::shuffle(second, random);
        } while (second == first);
    };
    const auto split_randomly = [&](int first_end, int second_start) {
        std::ranges::shuffle(first, random);
        second.assign(first.begin() + second_start, first.end());
        first.resize(first_end);
        std::ranges::shuffle(first, random);
        std::ranges::shuffle(second, random);
    };
    switch (shape) {
        case Shape::identical:
            break;
        case Shape::strided:
            std::erase_if(second, [](int rank) { return rank % 2 != 0; });
            break;
        case Shape::reversed:
            std::ranges::reverse(second);
            break;
        case Shape::sparse:
            for (int& rank : first) rank *= sparse_stride;
            second = first;
            [[fallthrough]];
        case Shape::shuffled:
            shuffle_both();
            break;
        case Shape::disjoint:
            split_randomly(member_count / 2, member_count / 2);
            break;
        case Shape::half_overlapping:
            split_randomly(member_count - member_count / 3, member_count / 3);
            break;
    }
}

std::vector<int> make_rank_sequence(std::size_t count) {
    std::vector<int> ranks(count);
    std::iota(ranks.begin(), ranks.end(), 0);
    return ranks;
}

BenchmarkDescriptor describe_group_series(const std::string& operation, Shape shape, GroupFactory factory,
                                          bool is_quick, bool is_child) {
    const std::string pattern = shape_names.at(static_cast<std::size_t>(shape)) + std::string(is_child ? "-child" : "");
    return {.id = "group/" + operation + "/" + pattern + (factory.first_call ? "/first-call" : ""),
            .family = "group",
            .operation = operation,
            .datatype = "none",
            .pattern = pattern,
            .has_fixed_sizes = true,
            .tags = is_quick ? std::vector<Tag>{{tags::quick}} : std::vector<Tag>{},
            .factory = std::move(factory)};
}

}  // namespace mpisafe::bench
