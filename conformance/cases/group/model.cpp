#include "conformance/cases/group/model.hpp"

#include <mpi.h>

namespace mpisafe::conformance::model {

RankList make_rank_list(int count) {
    RankList ranks(count);
    for (int rank = 0; rank < count; ++rank) ranks[rank] = rank;
    return ranks;
}

int find_rank(const RankList& group, int process) {
    for (std::size_t rank = 0; rank < group.size(); ++rank) {
        if (group[rank] == process) return static_cast<int>(rank);
    }
    return MPI_UNDEFINED;
}

RankList translate_ranks(const RankList& from, const RankList& ranks, const RankList& to) {
    RankList result;
    for (const int rank : ranks) result.push_back(rank == MPI_PROC_NULL ? rank : find_rank(to, from[rank]));
    return result;
}

int compare_groups(const RankList& first, const RankList& second) {
    if (first == second) return MPI_IDENT;
    return first.size() == second.size() && compute_difference(first, second).empty() ? MPI_SIMILAR : MPI_UNEQUAL;
}

RankList compute_union(const RankList& first, const RankList& second) {
    RankList result = first;
    for (const int process : compute_difference(second, first)) result.push_back(process);
    return result;
}

RankList compute_intersection(const RankList& first, const RankList& second) {
    return compute_difference(first, compute_difference(first, second));
}

RankList compute_difference(const RankList& first, const RankList& second) {
    RankList result;
    for (const int process : first) {
        if (find_rank(second, process) == MPI_UNDEFINED) result.push_back(process);
    }
    return result;
}

RankList include_ranks(const RankList& group, const RankList& ranks) {
    RankList result;
    for (const int rank : ranks) result.push_back(group[rank]);
    return result;
}

RankList exclude_ranks(const RankList& group, const RankList& ranks) {
    return compute_difference(group, include_ranks(group, ranks));
}

RankList expand_triplets(const std::vector<Triplet>& triplets) {
    RankList ranks;
    for (const auto& [first, last, stride] : triplets) {
        for (int step = 0; step <= (last - first) / stride; ++step) ranks.push_back(first + step * stride);
    }
    return ranks;
}

}  // namespace mpisafe::conformance::model
