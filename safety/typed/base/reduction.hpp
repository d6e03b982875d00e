// The reduction operations of MpiCommunicator::allreduce.
#pragma once

namespace mpisafe::typed {

enum class Reduction { sum, product, minimum, maximum, logical_and, logical_or, bit_and, bit_or, bit_xor };

template <Reduction>
struct ReduceBy {};

inline constexpr ReduceBy<Reduction::sum> sum;
inline constexpr ReduceBy<Reduction::product> product;
inline constexpr ReduceBy<Reduction::minimum> minimum;
inline constexpr ReduceBy<Reduction::maximum> maximum;
inline constexpr ReduceBy<Reduction::logical_and> logical_and;
inline constexpr ReduceBy<Reduction::logical_or> logical_or;
inline constexpr ReduceBy<Reduction::bit_and> bit_and;
inline constexpr ReduceBy<Reduction::bit_or> bit_or;
inline constexpr ReduceBy<Reduction::bit_xor> bit_xor;

}  // namespace mpisafe::typed
