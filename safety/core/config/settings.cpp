// Parses the settings from environment variables.
#include "safety/core/config/settings.hpp"

#include <charconv>
#include <cstdlib>
#include <stdexcept>

#include "safety/core/config/env_bool.hpp"

namespace mpisafe {
namespace {

void parse(const char* variable, const char* /*text*/, bool& value) { value = read_env_bool(variable, value); }

void parse(const char* variable, std::string_view text, double& value) {
    const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), value);
    if (error != std::errc{} || end != text.data() + text.size() || !(value > 0)) {
        throw std::invalid_argument(std::string(variable) + " must be a positive number, not '" + std::string(text) +
                                    "'");
    }
}

void parse(const char* /*variable*/, const char* text, std::string& value) { value = text; }

}  // namespace

Settings Settings::from_environment() {
    Settings settings;
    for (const SettingInfo& info : setting_table) {
        const char* text = std::getenv(info.variable);
        if (text != nullptr && *text != '\0') {
            std::visit([&](auto field) { parse(info.variable, text, settings.*field); }, info.field);
        }
    }
    if (const char* text = std::getenv(rules_variable)) settings.suppression_rules = text;
    if (const char* text = std::getenv(run_directory_variable)) settings.run_directory = text;
    if (const char* text = std::getenv(fallback_log_variable)) settings.fallback_log = text;
    settings.uses_fast_paths = read_env_bool("MPISAFE_TEST_FAST_PATHS", true);
    return settings;
}

}  // namespace mpisafe
