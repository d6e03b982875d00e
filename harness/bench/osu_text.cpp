#include "harness/bench/osu_text.hpp"

#include <fmt/format.h>

#include <map>
#include <nlohmann/json.hpp>

#include "harness/bench/tables.hpp"

namespace mpisafe {
namespace {

std::string format_osu_table(const std::string& title, const std::vector<const Json*>& rows,
                             const std::string& variant) {
    const Json& first = *rows.front();
    if (!first.contains(variant + "_us")) return "";
    const bool rate = first.at("operation") == "message-rate";
    const bool streams = first.at("window") > 0;
    std::string text = fmt::format("# mpisafe {}, {}\n{:<10}{:>20}", title, variant, "# Size",
                                   rate      ? "MB/s"
                                   : streams ? "Bandwidth (MB/s)"
                                             : "Latency (us)");
    text += rate ? fmt::format("{:>20}\n", "Messages/s") : "\n";
    for (const Json* row : rows) {
        const int bytes = row->at("bytes");
        const double microseconds = row->at(variant + "_us").at("median");
        text += fmt::format("{:<10}{:20.2f}", bytes, streams ? bytes / microseconds : microseconds);
        text += rate ? fmt::format("{:20.2f}\n", 1e6 / microseconds) : "\n";
    }
    return text + '\n';
}

}  // namespace

std::string format_osu_text(const Json& rows) {
    std::vector<std::string> titles;
    std::map<std::string, std::vector<const Json*>> series;
    for (const Json& row : rows) {
        if (row.contains("members")) continue;
        const std::string id = row.at("benchmark");
        const std::string title = id.substr(0, id.rfind('/')) + ": " + format_launch_title(row);
        if (!series.contains(title)) titles.push_back(title);
        series[title].push_back(&row);
    }
    std::string text;
    for (const std::string& title : titles) {
        for (const char* variant : {"plain", "safe"}) text += format_osu_table(title, series[title], variant);
    }
    return text;
}

}  // namespace mpisafe
