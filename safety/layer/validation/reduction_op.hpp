// Checks that a predefined reduction operation is defined on a datatype. Use under the Lock.
#pragma once

#include "safety/layer/validation/argument_checks.hpp"

namespace mpisafe {

struct ReductionOpInfo {
    enum class Kind : std::uint8_t {
        arithmetic,
        min_max,
        logical,
        bitwise,
        min_max_location,
        one_sided,
        invalid,
        custom
    };

    explicit ReductionOpInfo(MPI_Op operation);

    // For a collective. `type` is null if no data is transferred. Warns of pairs that only some libraries allow.
    OptionalUsageError check_datatype(const CallSite& site, const Datatype* type) const;

    MPI_Op handle;
    const char* name = nullptr;
    Kind kind = Kind::custom;
    // The same in every process. For a user-defined operation, it encodes only commutativity.
    std::uint8_t number = 0;
};

}  // namespace mpisafe
