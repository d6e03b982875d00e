// Defines the layer's settings. Each is an environment variable, and a flag of `mpisafe run` and `mpisafe exec`.
#pragma once

#include <array>
#include <string>
#include <string_view>
#include <variant>

namespace mpisafe {

struct Settings {
    bool strict = false;
    bool shared_memory = true;
    double stall_seconds = 20;
    std::string findings_dir;
    bool warn_only = false;
    std::string suppressions;

    // Variables by which the mpisafe command passes the layer the rules in `suppressions`, a new directory shared by
    // the job's ranks, and the path of the fallback log (reporting/findings_log.hpp).
    static constexpr const char* rules_variable = "MPISAFE_SUPPRESSION_RULES";
    static constexpr const char* run_directory_variable = "MPISAFE_RUN_FOLDER";
    static constexpr const char* fallback_log_variable = "MPISAFE_FALLBACK_LOG";
    std::string suppression_rules;
    std::string run_directory;
    std::string fallback_log;

    // For tests: MPISAFE_TEST_FAST_PATHS=0 sends every call along the general path, past the argument caches.
    bool uses_fast_paths = true;

    // Throws std::invalid_argument, naming the variable, on a value that it cannot read.
    static Settings from_environment();
};

struct SettingInfo {
    const char* variable;
    std::string_view flag;  // without the leading dashes
    std::string_view help;
    std::variant<bool Settings::*, double Settings::*, std::string Settings::*> field;
};

inline constexpr std::array setting_table{
    SettingInfo{"MPISAFE_STRICT", "strict",
                "Make type-portability an error, check send buffers in flight, and buffer no send", &Settings::strict},
    SettingInfo{"MPISAFE_SHARED_MEMORY", "shared-memory",
                "Use shared memory between ranks of one host; off treats every peer as remote",
                &Settings::shared_memory},
    SettingInfo{"MPISAFE_STALL_SECONDS", "stall-seconds", "Warn when a rank has waited this long for others",
                &Settings::stall_seconds},
    SettingInfo{"MPISAFE_FINDINGS_DIR", "findings-dir",
                "Directory in which each rank also logs its findings as JSON lines", &Settings::findings_dir},
    SettingInfo{"MPISAFE_WARN_ONLY", "warn-only", "Give errors as warnings, and let the program go on",
                &Settings::warn_only},
    SettingInfo{"MPISAFE_SUPPRESSIONS", "suppressions", "TOML file of findings to leave out, and only count",
                &Settings::suppressions},
};

}  // namespace mpisafe
