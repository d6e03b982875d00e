#include "harness/conform/conform.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <set>
#include <utility>

#include "harness/conform/result_writers.hpp"
#include "harness/conform/resume.hpp"
#include "harness/conform/scheduler.hpp"
#include "harness/conform/summary.hpp"
#include "harness/results/result_files.hpp"
#include "harness/support/files.hpp"
#include "harness/support/user_error.hpp"

namespace mpisafe {
namespace {

std::vector<const CaseInfo*> select_cases(const std::vector<CaseInfo>& cases, const SuiteOptions& options) {
    std::vector<std::string> ids(cases.size());
    std::ranges::transform(cases, ids.begin(), &CaseInfo::id);
    ids = select_ids(ids, options.filters, "case");
    const std::set<std::string> selected_ids(ids.begin(), ids.end());
    std::vector<const CaseInfo*> selected;
    for (const CaseInfo& entry : cases) {
        if (selected_ids.contains(entry.id) && (entry.quick || !options.quick)) selected.push_back(&entry);
    }
    if (selected.empty()) throw UserError("no case of the quick selection matches the filters; leave out --quick");
    return selected;
}

void print_list(const std::vector<const CaseInfo*>& cases) {
    for (const CaseInfo* entry : cases) {
        fmt::print("{}\t{}\t{} ({})\n", entry->id, entry->is_legal() ? "legal" : "erroneous", entry->purpose,
                   entry->section);
    }
}

std::vector<RunConfiguration> select_configurations(const std::vector<Mpi>& mpis, const std::vector<Checker>& checkers,
                                                    const std::vector<std::string>& modes) {
    std::vector<RunConfiguration> configurations;
    for (const Mpi& mpi : mpis) {
        for (const Mode mode : {Mode::plain, Mode::safe}) configurations.push_back({&mpi, mode});
        for (const Checker& checker : checkers) configurations.push_back({&mpi, Mode::plain, &checker});
    }
    std::set<std::string> available_modes;
    for (const RunConfiguration& configuration : configurations) available_modes.insert(configuration.get_mode_name());
    for (const std::string& mode : modes) {
        if (available_modes.contains(mode)) continue;
        throw UserError(fmt::format("unknown mode '{}'; there are {}, and --checkers adds more", mode,
                                    fmt::join(available_modes, ", ")));
    }
    std::erase_if(configurations, [&](const RunConfiguration& configuration) {
        return !modes.empty() && std::ranges::count(modes, configuration.get_mode_name()) == 0;
    });
    for (const RunConfiguration& configuration : configurations) {
        if (configuration.mode == Mode::safe) get_layer_variables(*configuration.mpi);  // fail before the first launch
    }
    return configurations;
}

// The result files of this run. They are rewritten periodically, so that a killed run keeps its results.
class ResultSaver {
public:
    ResultSaver(std::filesystem::path output_directory, RunMetadata metadata)
        : output_directory_(std::move(output_directory)), metadata_(std::move(metadata)) {}

    void save(const std::vector<Row>& rows, bool complete) {
        const std::vector<ResultFile> files{{"junit.xml", format_junit_xml(rows)},
                                            {"conformance.json", format_conformance_json(rows, metadata_, complete)}};
        if (std::exchange(is_first_save_, false)) return write_results(output_directory_, files);
        for (const ResultFile& file : files) write_atomically(output_directory_ / file.name, file.content);
    }

private:
    std::filesystem::path output_directory_;
    RunMetadata metadata_;
    bool is_first_save_ = true;
};

}  // namespace

int run_conformance(const SuiteOptions& suite, const ConformOptions& options) {
    const std::vector<Mpi> mpis = select_mpis(suite.mpis);
    // Every library lists the same cases, and differs only in the functions that it lacks.
    if (suite.list) {
        print_list(select_cases(list_cases(mpis.front()), suite));
        return 0;
    }

    const std::vector<Checker> checkers = read_checkers(options.checker_files);
    KnownFailures known;
    for (const std::filesystem::path& file : options.known_failure_files) known.read(file);
    known.read(get_support_directory() / "known-failures.toml");
    RunMetadata metadata{mpis, select_configurations(mpis, checkers, options.modes), options.settings.repeats};
    for (const RunConfiguration& configuration : metadata.configurations)
        metadata.fingerprints[configuration] = compute_fingerprint(configuration);

    const std::filesystem::path results = suite.output_directory / "conformance.json";
    const PreviousRun previous_run = options.resume ? PreviousRun(results, metadata) : PreviousRun();
    Scheduler scheduler(known, options.settings);
    std::map<const Mpi*, std::vector<CaseInfo>> lists;
    for (const Mpi& mpi : mpis) lists[&mpi] = list_cases(mpi);
    for (const RunConfiguration& configuration : metadata.configurations) {
        std::vector<const CaseInfo*> to_run;
        for (const CaseInfo* entry : select_cases(lists[configuration.mpi], suite)) {
            std::optional<Row> row = previous_run.find_row(configuration, *entry);
            row ? scheduler.add_previous_row(std::move(*row)) : to_run.push_back(entry);
        }
        scheduler.add(configuration, to_run);
    }
    if (options.resume)
        fmt::print(stderr, "mpisafe: resuming with {} earlier results\n", scheduler.get_previous_row_count());

    ResultSaver saver(suite.output_directory, metadata);
    try {
        // Under the output directory, which on a cluster is on a shared file system.
        const TemporaryDirectory log_root(std::filesystem::absolute(suite.output_directory));
        scheduler.run(log_root.path(), [&](const std::vector<Row>& rows) { saver.save(rows, false); });
    } catch (...) {
        saver.save(scheduler.get_rows(), false);
        fmt::print(stderr, "mpisafe: the results so far are kept; `conform --resume` continues from them\n");
        throw;
    }

    const std::vector<Row> rows = scheduler.get_rows();
    saver.save(rows, true);
    fmt::print("{}Results: {}\n", summarize_rows(rows), results.string());
    return std::ranges::any_of(rows, &Row::failure) ? 1 : 0;
}

}  // namespace mpisafe
