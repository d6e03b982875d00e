#include "harness/run/layer_settings.hpp"

#include <fmt/core.h>

#include "harness/config/suppression_file.hpp"
#include "harness/support/user_error.hpp"

namespace mpisafe {

Settings prepare_layer_settings() {
    // Linux limits one variable or argument to 128 KiB.
    constexpr std::size_t max_encoded_bytes = 100'000;
    Settings settings = Settings::from_environment();
    if (settings.suppressions.empty()) return settings;
    const std::vector<Suppression> rules = read_suppressions(settings.suppressions);
    // A script may change its working directory, and then call `exec` again.
    const std::string file = std::filesystem::absolute(settings.suppressions);
    const std::string text = encode_suppressions(file, rules);
    if (text.size() > max_encoded_bytes) {
        throw UserError(fmt::format("the patterns in '{}' exceed {} bytes; join some of them with *",
                                    settings.suppressions, max_encoded_bytes));
    }
    setenv("MPISAFE_SUPPRESSIONS", file.c_str(), 1);
    setenv(Settings::rules_variable, text.c_str(), 1);
    return settings;
}

Variables get_layer_setting_variables() {
    Variables variables;
    const auto copy_variable = [&](const char* name) {
        if (const char* value = std::getenv(name)) variables.emplace(name, value);
    };
    for (const SettingInfo& setting : setting_table) copy_variable(setting.variable);
    copy_variable(Settings::rules_variable);
    copy_variable(Settings::run_directory_variable);
    copy_variable(Settings::fallback_log_variable);
    return variables;
}

}  // namespace mpisafe
