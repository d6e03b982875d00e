// The run-time description of an element type in one encoding. A message carries only the type's id.
#pragma once

#include <array>
#include <string>

#include "safety/core/signature/digest.hpp"
#include "safety/typed/base/types.hpp"

namespace mpisafe::typed::detail {

// Sent to each peer once, before the first message of the type.
struct TypeDefinition {
    std::uint64_t key = 0;  // hash of signature, encoding and layout
    std::uint64_t signature = 0;
    std::uint64_t min_bytes = 0;  // minimum encoded size of one element; exact if verbatim
    Encoding encoding = Encoding::flat;
    bool verbatim = false;         // the encoded form equals the bytes in memory
    std::array<char, 230> name{};  // null-terminated

    // Formats `count` elements of this type, such as "4 x int32".
    [[nodiscard]] std::string format(std::size_t count) const;
};

struct WireType {
    TypeDefinition definition;
    std::size_t object_bytes;
    std::uint16_t id;  // local to this process, assigned in order of first use
};

struct TypeDescription {
    Digest signature;
    Digest layout;
    Encoding encoding;
    bool verbatim;
    std::size_t min_bytes;
    std::size_t object_bytes;
    std::string name;
};

inline constexpr std::size_t max_type_count = 1 << 13;

// Registered types live until the process exits. Both functions are thread-safe.
const WireType& register_type(const TypeDescription& description);
const WireType& get_type_by_id(std::size_t id);

// For two types with different keys but equal signatures, returns the difference, starting with "; ". Returns an empty
// string if the signatures differ, since the names then show it.
std::string format_hidden_difference(const TypeDefinition& first, const TypeDefinition& second);

}  // namespace mpisafe::typed::detail
