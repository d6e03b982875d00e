// Names the JSON type without the cost of its definition; include <nlohmann/json.hpp> to use it.
#pragma once

#include <nlohmann/json_fwd.hpp>
#include <string>

namespace mpisafe {

using Json = nlohmann::ordered_json;

// Replaces each invalid UTF-8 sequence by U+FFFD.
std::string to_valid_utf8(const std::string& bytes);

}  // namespace mpisafe
