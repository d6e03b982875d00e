#include "harness/bench/complexity.hpp"

#include <fmt/core.h>

#include <cmath>
#include <nlohmann/json.hpp>
#include <optional>
#include <span>

namespace mpisafe {
namespace {

// Only the largest sizes, since a call's fixed cost flattens the curve at the small ones.
constexpr std::size_t fitted_size_count = 3;
constexpr std::size_t max_unabridged_series = 40;

struct Series {
    std::string name;
    std::string mpi;
    std::vector<const Json*> rows;  // by size

    [[nodiscard]] const Json& get_largest() const { return *rows.back(); }

    // Least squares on the logarithms.
    [[nodiscard]] std::optional<double> fit_exponent(const char* time_key) const {
        if (rows.size() < fitted_size_count) return {};
        double x = 0, y = 0, xx = 0, xy = 0;
        for (const Json* row : std::span(rows).last(fitted_size_count)) {
            if (!row->contains(time_key)) return {};
            const double size = std::log(row->at("members").get<double>());
            const double cost = std::log(row->at(time_key).at("median").get<double>());
            x += size;
            y += cost;
            xx += size * size;
            xy += size * cost;
        }
        return std::round(100 * (fitted_size_count * xy - x * y) / (fitted_size_count * xx - x * x)) / 100;
    }
};

std::vector<Series> group_into_series(const Json& rows) {
    std::vector<Series> all;
    for (const Json& row : rows) {
        if (!row.contains("members")) continue;
        const std::string id = row.at("benchmark");
        Series series{id.substr(0, id.rfind('/')), row.at("mpi"), {}};
        if (all.empty() || all.back().name != series.name || all.back().mpi != series.mpi)
            all.push_back(std::move(series));
        all.back().rows.push_back(&row);
    }
    return all;
}

std::string format_time_and_exponent(const Series& series, const char* time_key) {
    if (!series.get_largest().contains(time_key)) return "";
    const auto exponent = series.fit_exponent(time_key);
    return fmt::format("{:12.3f} {:<7}", series.get_largest()[time_key].at("median").get<double>(),
                       exponent ? fmt::format("n^{:.2f}", *exponent) : "");
}

}  // namespace

Json fit_complexity_exponents(const Json& rows) {
    Json fits = Json::array();
    for (const Series& series : group_into_series(rows)) {
        const auto plain = series.fit_exponent("plain_us");
        if (!plain) continue;
        fits.push_back({{"series", series.name},
                        {"mpi", series.mpi},
                        {"from", series.rows.end()[-std::ptrdiff_t{fitted_size_count}]->at("members")},
                        {"to", series.get_largest().at("members")},
                        {"plain", *plain}});
        if (const auto safe = series.fit_exponent("safe_us")) fits.back()["safe"] = *safe;
    }
    return fits;
}

std::string format_complexity_summary(const Json& rows) {
    const std::vector<Series> all = group_into_series(rows);
    std::string text;
    std::string mpi;
    for (const Series& series : all) {
        const Json& row = series.get_largest();
        const bool headline = row.at("pattern") == "shuffled" || row.at("operation") == "intercomm-create";
        if (all.size() > max_unabridged_series && !headline) continue;
        if (std::exchange(mpi, series.mpi) != series.mpi) {
            text += fmt::format("\n{:<44} {:>8} {:>12} {:<7} {:>12} {:<7} {:>10}\n", mpi + ", groups", "members",
                                "plain us", "growth", "safe us", "growth", "plain/safe");
        }
        text += fmt::format("  {:<42} {:8} {}", series.name, row.at("members").get<int>(),
                            format_time_and_exponent(series, "plain_us"));
        if (row.contains("ratio")) {
            text += fmt::format(" {} {:9.2f}x", format_time_and_exponent(series, "safe_us"),
                                1 / row["ratio"].at("median").get<double>());
        }
        text += row.at("oversubscribed").get<bool>() ? "  oversubscribed\n" : "\n";
    }
    return text;
}

}  // namespace mpisafe
