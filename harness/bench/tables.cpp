#include "harness/bench/tables.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <map>
#include <nlohmann/json.hpp>

#include "harness/results/result_files.hpp"

namespace mpisafe {
namespace {

constexpr std::array field_columns{"benchmark", "mpi",      "transport", "ranks",  "oversubscribed",
                                   "operation", "datatype", "pattern",   "window", "bytes"};
constexpr std::array estimate_columns{"plain_us", "safe_us", "ratio", "control"};

constexpr std::size_t max_unabridged_rows = 100;

// No message passes through the kernel's TCP stack this fast.
constexpr double fastest_tcp_us = 1.0;

std::string format_csv_field(const Json& value) {
    if (!value.is_string()) return value.dump();
    std::string text = value;
    if (text.find_first_of(",\"\r\n") == std::string::npos) return text;
    std::string quoted = "\"";
    for (const char c : text) quoted.append(c == '"' ? 2 : 1, c);
    return quoted + '"';
}

double get_median(const Json& row, const char* key) { return row.at(key).at("median"); }

std::vector<std::string> get_flags(const Json& row) { return row.value("flags", std::vector<std::string>{}); }

std::string format_summary_line(const Json& row, std::size_t width, std::string_view remark) {
    const std::vector<std::string> flags = get_flags(row);
    std::string safe = "plain only";
    if (row.contains("ratio")) {
        safe = fmt::format("{:10.3f}  {:5.2f}x ({:.2f}-{:.2f})", get_median(row, "safe_us"), get_median(row, "ratio"),
                           row["ratio"]["low"].get<double>(), row["ratio"]["high"].get<double>());
    }
    return fmt::format("{:<{}} {:10.3f} {:<30} {:6.3f}{}{}\n", "  " + row.at("benchmark").get<std::string>(), width,
                       get_median(row, "plain_us"), safe, get_median(row, "control"), remark,
                       flags.empty() ? "" : fmt::format("  {}", fmt::join(flags, ", ")));
}

std::string format_summary_block(const std::vector<const Json*>& rows, bool show_all,
                                 const std::set<std::string>& headline_ids) {
    const bool typed = rows.front()->at("family") == "typed";
    const std::size_t width = typed || rows.front()->contains("checker") ? 70 : 52;
    std::string text = fmt::format("{:<{}} {:>10} {:>10}  {:<18} {}\n", format_launch_title(*rows.front()), width,
                                   "plain us", "safe us", "safe/plain (95%)", "control");
    const Json* worst = *std::ranges::max_element(
        rows, {}, [](const Json* row) { return row->contains("ratio") ? get_median(*row, "ratio") : 0; });
    bool too_fast_for_tcp = false;
    for (const Json* row : rows) {
        const bool is_worst = !show_all && !typed && row == worst && row->contains("ratio");
        if (show_all || is_worst || row->contains("checker") || headline_ids.contains(row->at("benchmark"))) {
            text += format_summary_line(*row, width, is_worst ? "  worst" : "");
        }
        too_fast_for_tcp = too_fast_for_tcp || (row->at("transport") == "tcp" && row->at("operation") == "latency" &&
                                                get_median(*row, "plain_us") < fastest_tcp_us);
    }
    if (too_fast_for_tcp)
        text += "  This is too fast for TCP: the library seems to ignore the settings that request it.\n";
    return text;
}

std::string format_noise_summary(const Json& rows) {
    int row_count = 0;
    std::map<std::string, int> flag_counts;
    for (const Json& row : rows) {
        if (row.at("oversubscribed").get<bool>()) continue;
        ++row_count;
        for (const std::string& flag : get_flags(row)) ++flag_counts[flag];
    }
    if (row_count == 0) return "";
    const int noisy_count = std::max(flag_counts["control-drifted"], flag_counts["cores-shared"]);
    return fmt::format(
        "Of {} benchmarks, the control drifted in {}, cores were shared in {}, and the time limit was reached in "
        "{}.{}\n",
        row_count, flag_counts["control-drifted"], flag_counts["cores-shared"], flag_counts["imprecise"],
        noisy_count * 10 > row_count ? " Was the machine busy?" : "");
}

}  // namespace

std::string format_launch_title(const Json& row) {
    return fmt::format("{}{}{}, {} transport, {} ranks{}", row.at("family") == "typed" ? "typed API, " : "",
                       row.at("mpi").get<std::string>(),
                       row.contains("checker") ? " under " + row["checker"].get<std::string>() : "",
                       row.at("transport").get<std::string>(), row.at("ranks").get<int>(),
                       row.at("oversubscribed").get<bool>() ? ", oversubscribed" : "");
}

std::string format_bench_json(const Json& header, const Json& rows) {
    std::string text = format_json(header);
    text.erase(text.rfind("\n}"));
    text += ",\n \"results\": [";
    for (std::size_t i = 0; i < rows.size(); ++i) text += (i == 0 ? "\n  " : ",\n  ") + rows[i].dump();
    return text + "\n ]\n}\n";
}

std::string format_bench_csv(const Json& rows) {
    std::string text = fmt::format("{}", fmt::join(field_columns, ","));
    for (const char* name : estimate_columns) text += fmt::format(",{0},{0}_low,{0}_high", name);
    text +=
        ",plain_mb_per_s,safe_mb_per_s,members,first_call,plain_us_p95,plain_us_p99,safe_us_p95,safe_us_p99,flags\n";
    for (const Json& row : rows) {
        std::vector<std::string> fields(field_columns.size());
        std::ranges::transform(field_columns, fields.begin(),
                               [&](const char* key) { return format_csv_field(row.at(key)); });
        for (const char* name : estimate_columns) {
            for (const char* part : {"median", "low", "high"}) {
                fields.push_back(row.contains(name) ? fmt::format("{}", row[name][part].get<double>()) : "");
            }
        }
        for (const char* time : {"plain_us", "safe_us"}) {
            const bool streams = row.at("window") > 0 && row.contains(time);
            fields.push_back(streams ? fmt::format("{:.6g}", row["bytes"].get<double>() / get_median(row, time)) : "");
        }
        for (const char* key : {"members", "first_call"}) fields.push_back(row.contains(key) ? row[key].dump() : "");
        for (const char* time : {"plain_us", "safe_us"}) {
            for (const char* percentile : {"p95", "p99"})
                fields.push_back(row.contains(time) ? row[time].at(percentile).dump() : "");
        }
        fields.push_back(format_csv_field(fmt::to_string(fmt::join(get_flags(row), " "))));
        text += fmt::format("{}\n", fmt::join(fields, ","));
    }
    return text;
}

std::string format_bench_summary(const Json& all_rows, const std::set<std::string>& headline_ids) {
    Json rows = Json::array();
    std::copy_if(all_rows.begin(), all_rows.end(), std::back_inserter(rows),
                 [](const Json& row) { return !row.contains("members"); });
    std::string text;
    std::vector<const Json*> block;
    for (std::size_t i = 0; i < rows.size(); ++i) {
        block.push_back(&rows[i]);
        if (i + 1 < rows.size() && format_launch_title(rows[i + 1]) == format_launch_title(rows[i])) continue;
        text += format_summary_block(block, rows.size() <= max_unabridged_rows, headline_ids) + '\n';
        block.clear();
    }
    return text + format_noise_summary(rows);
}

}  // namespace mpisafe
