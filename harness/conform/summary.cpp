#include "harness/conform/summary.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <set>
#include <sstream>

#include "harness/conform/score.hpp"

namespace mpisafe {
namespace {

constexpr std::size_t max_explained_rows = 8;

std::string format_row_heading(const Row& row) {
    return fmt::format("{} on {}, {}: {}", row.entry->id, row.mpi->name, row.get_configuration().get_mode_name(),
                       to_string(row.result.outcome));
}

std::string format_outcome_table(const std::vector<Row>& rows) {
    using Key = std::pair<std::string, RunConfiguration>;
    std::map<Key, std::map<Outcome, int>> counts;
    std::set<Outcome> outcomes;
    std::size_t width = 0;
    std::size_t mode_width = 0;
    for (const Row& row : rows) {
        ++counts[{row.entry->get_family(), row.get_configuration()}][row.result.outcome];
        outcomes.insert(row.result.outcome);
        mode_width = std::max(mode_width, row.get_configuration().get_mode_name().size());
        width =
            std::max({width, row.entry->get_family().size(), row.mpi->name.size(), std::string_view("family").size()});
    }
    const auto format_prefix = [&](std::string_view family, std::string_view mpi, std::string_view mode) {
        return fmt::format("{0:<{3}}  {1:<{3}}  {2:<{4}}", family, mpi, mode, width, mode_width);
    };
    std::string text = format_prefix("family", "MPI", "mode");
    for (const Outcome outcome : outcomes) text += fmt::format("  {}", to_string(outcome));
    for (auto& [key, line] : counts) {
        const auto& [family, configuration] = key;
        text += '\n' + format_prefix(family, configuration.mpi->name, configuration.get_mode_name());
        for (const Outcome outcome : outcomes)
            text += fmt::format("  {:>{}}", line[outcome], to_string(outcome).size());
    }
    return text + '\n';
}

std::string format_scores(const std::vector<Row>& rows) {
    std::map<RunConfiguration, Score> by_configuration;
    for (const Row& row : rows) by_configuration[row.get_configuration()].add(row);
    std::string text;
    for (const auto& [configuration, score] : by_configuration) {
        if (score.erroneous == 0 && score.false_alarms == 0) continue;
        text += fmt::format("{:<20} false alarms {} of {}",
                            configuration.mpi->name + ' ' + configuration.get_mode_name() + ':', score.false_alarms,
                            score.legal);
        if (score.erroneous > 0) {
            text += fmt::format("; recall {:.3f} ({} of {}); F1 {:.3f}", score.recall(), score.found, score.erroneous,
                                score.f1());
        }
        text += '\n';
    }
    return text.empty() ? text : '\n' + text;
}

std::string format_details(const std::vector<Row>& rows) {
    std::string text;
    std::size_t shown = 0;
    std::set<std::string> launch_failures;
    for (const Row& row : rows) {
        if (row.result.outcome == Outcome::launch_failed && !launch_failures.insert(row.result.output).second) continue;
        if ((row.failure || rows.size() <= max_explained_rows) && shown++ < max_explained_rows)
            text += explain_row(row) + '\n';
    }
    for (const Row& row : rows) {
        if (!row.flaky.empty())
            text += fmt::format("flaky: {} ({})\n", format_row_heading(row), format_flaky_counts(row));
        if (!row.shared_outcome || row.failure) continue;
        text += fmt::format("note: {} alone, but {} after other cases\n", format_row_heading(row),
                            to_string(*row.shared_outcome));
    }
    return text;
}

}  // namespace

std::string format_flaky_counts(const Row& row) {
    std::string text;
    for (const auto& [outcome, count] : row.flaky)
        text += fmt::format("{}{} x {}", text.empty() ? "" : ", ", count, outcome);
    return text;
}

std::string explain_row(const Row& row) {
    std::string text = fmt::format("{}\n  {} ({}; {})\n", format_row_heading(row), row.entry->purpose,
                                   row.entry->is_legal() ? "legal" : "erroneous", row.entry->section);
    if (row.failure && row.result.outcome == Outcome::detected && !row.entry->uses_typed_api())
        text += "  The library reported the error; the layer did not.\n";
    if (row.failure && row.result.outcome == Outcome::pass)
        text += fmt::format("  The layer gave no {}.\n", row.entry->warning);
    if (row.entry->strict && row.mode == Mode::safe) text += "  The layer ran under --strict.\n";
    if (!row.result.deviation.empty()) text += fmt::format("  {}\n", row.result.deviation);
    if (!row.result.observed.empty()) text += fmt::format("  observed: {}\n", row.result.observed);
    if (!row.known_failure.empty()) text += fmt::format("  known failure: {}\n", row.known_failure);
    if (row.alone_outcome) {
        text +=
            fmt::format("  Only after other cases in one launch; alone it was {}.\n", to_string(*row.alone_outcome));
    }
    for (std::size_t rank = 0; rank < row.result.per_rank.size(); ++rank) {
        text += fmt::format("  rank {}: {}\n", rank, row.result.per_rank[rank]);
    }
    std::istringstream output(row.result.output);
    for (std::string line; std::getline(output, line);) text += fmt::format("  | {}\n", line);
    return text +
           fmt::format("  again: {}\n  by hand: {}\n", row.format_rerun_command(),
                       format_command_line(*row.mpi, make_batch_job({row.mpi, row.mode, {row.entry}, row.checker})));
}

std::string summarize_rows(const std::vector<Row>& rows) {
    const auto failures = std::ranges::count_if(rows, &Row::failure);
    const auto known = std::ranges::count_if(rows, [](const Row& row) { return !row.known_failure.empty(); });
    const auto flaky = std::ranges::count_if(rows, [](const Row& row) { return !row.flaky.empty(); });
    return format_details(rows) + format_outcome_table(rows) + format_scores(rows) +
           fmt::format("{} results: {} failed, {} known to fail{}.\n", rows.size(), failures, known,
                       flaky > 0 ? fmt::format(", {} flaky", flaky) : "");
}

}  // namespace mpisafe
