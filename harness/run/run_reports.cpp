#include "harness/run/run_reports.hpp"

#include <fmt/core.h>

#include <nlohmann/json.hpp>

#include "harness/results/result_files.hpp"
#include "harness/run/run_summary.hpp"
#include "harness/support/files.hpp"
#include "harness/support/user_error.hpp"

namespace mpisafe {
namespace fs = std::filesystem;
namespace {

// /dev/stdout, a pipe and the like are written to, never replaced.
bool is_stream(const fs::path& file) {
    return file.parent_path() == "/dev" || file.parent_path() == "/dev/fd" || fs::is_other(file);
}

void prepare_report(const fs::path& file, std::string_view option) {
    if (file.empty()) return;
    if (!file.has_filename() || fs::is_directory(file)) {
        throw UserError(fmt::format("{} needs a file name, but '{}' is a directory", option, file.string()));
    }
    if (!is_stream(file)) prepare_output_directory(fs::absolute(file).parent_path());
}

void write_report(const fs::path& file, const std::string& text) {
    if (is_stream(file)) {
        append_to_file(file, text);
    } else {
        write_results(fs::absolute(file).parent_path(), {{file.filename(), text}});
    }
}

}  // namespace

void RunReports::prepare() const {
    if (!json.empty() && json == junit) throw UserError("--report and --junit name the same file");
    prepare_report(json, "--report");
    prepare_report(junit, "--junit");
}

int RunReports::publish(const RunSummary& summary) const {
    std::fputs(summary.to_text().c_str(), stderr);  // fmt::print would throw if standard error is on a full disk
    int status = summary.get_exit_status();
    const auto try_write_report = [&](const fs::path& file, const std::string& text) {
        try {
            write_report(file, text);
        } catch (const std::runtime_error& error) {
            std::fputs(fmt::format("mpisafe: '{}' was not written: {}\n", file.string(), error.what()).c_str(), stderr);
            if (status == 0) status = user_error_status;
        }
    };
    if (!json.empty()) try_write_report(json, format_json(summary.to_json()));
    if (!junit.empty()) try_write_report(junit, summary.to_junit());
    return status;
}

}  // namespace mpisafe
