// A reference model of the group operations. A group is the list of its members' world ranks.
#pragma once

#include <array>
#include <vector>

namespace mpisafe::conformance::model {

using RankList = std::vector<int>;
using Triplet = std::array<int, 3>;  // first, last, stride

RankList make_rank_list(int count);
// MPI_UNDEFINED if `process` is not in `group`.
int find_rank(const RankList& group, int process);
RankList translate_ranks(const RankList& from, const RankList& ranks, const RankList& to);
// MPI_IDENT, MPI_SIMILAR or MPI_UNEQUAL.
int compare_groups(const RankList& first, const RankList& second);

RankList compute_union(const RankList& first, const RankList& second);
RankList compute_intersection(const RankList& first, const RankList& second);
RankList compute_difference(const RankList& first, const RankList& second);
RankList include_ranks(const RankList& group, const RankList& ranks);
RankList exclude_ranks(const RankList& group, const RankList& ranks);
RankList expand_triplets(const std::vector<Triplet>& triplets);

}  // namespace mpisafe::conformance::model
