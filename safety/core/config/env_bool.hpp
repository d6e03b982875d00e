// Reads a boolean environment variable. Header-only, because the typed API uses it and does not link the core.
#pragma once

#include <strings.h>

#include <algorithm>
#include <array>
#include <cstdlib>
#include <stdexcept>
#include <string>

namespace mpisafe {

// Throws std::invalid_argument, naming `variable`, if its value is invalid.
inline bool read_env_bool(const char* variable, bool default_value) {
    const char* const text = std::getenv(variable);
    if (text == nullptr || *text == '\0') return default_value;
    const auto equals_text = [text](const char* word) { return strcasecmp(text, word) == 0; };
    if (std::ranges::any_of(std::array{"1", "true", "yes", "on"}, equals_text)) return true;
    if (std::ranges::any_of(std::array{"0", "false", "no", "off"}, equals_text)) return false;
    throw std::invalid_argument(std::string(variable) + " must be 0 or 1, not '" + text + "'");
}

}  // namespace mpisafe
