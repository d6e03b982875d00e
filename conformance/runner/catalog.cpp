#include "conformance/runner/catalog.hpp"

#include <algorithm>
#include <stdexcept>

#include "conformance/runner/case_flags.hpp"

namespace mpisafe::conformance {
namespace {

struct SourceFile {
    std::string_view file;
    void (*add_cases)(Catalog&);

    std::string get_family() const {
        const std::string_view directory = file.substr(0, file.rfind('/'));
        return std::string(directory.substr(directory.rfind('/') + 1));
    }
};

std::vector<SourceFile>& get_source_files() {
    static std::vector<SourceFile> all;
    return all;
}

std::string format_citation(const Case& entry) {
    if (entry.basis == Basis::draft) return "ULFM draft, " + entry.section;
    return entry.document + ", " + entry.section + (entry.basis == Basis::advice ? " (advice)" : "");
}

}  // namespace

Registration::Registration(void (*add_cases)(Catalog&), const char* file) {
    get_source_files().push_back({file, add_cases});
}

Catalog Catalog::load(const std::vector<std::string>& ids) {
    Catalog catalog;
    catalog.requested_ids_ = ids;
    for (const SourceFile& source : get_source_files()) {
        if (catalog.is_requested(source.get_family())) source.add_cases(catalog);
    }
    // A case may be defined outside its family's directory.
    const bool has_all_ids =
        std::ranges::all_of(ids, [&](const std::string& id) { return catalog.cases_.contains(id); });
    return has_all_ids ? std::move(catalog) : load();
}

bool Catalog::is_requested(const std::string& prefix) const {
    return requested_ids_.empty() ||
           std::ranges::any_of(requested_ids_, [&](const std::string& id) { return id.starts_with(prefix); });
}

void Catalog::add_legal(Case legal) {
    const std::string id = legal.id;
    if (!cases_.emplace(id, std::move(legal)).second) throw std::logic_error("two cases are named " + id);
}

void Catalog::add_erroneous(Case erroneous, const Case& control_case) {
    erroneous.control_case = control_case.id;
    Case& stored = cases_.try_emplace(control_case.id, control_case).first->second;
    stored.quick = stored.quick || erroneous.quick;
    add_legal(std::move(erroneous));
}

void Catalog::add_with_control_case(const Case& erroneous, const std::string& control_purpose) {
    Case control_case = erroneous;
    control_case.id += "/legal";
    control_case.purpose = control_purpose;
    add_erroneous(erroneous, control_case);
}

std::string format_list_line(const Case& entry) {
    std::string line = entry.id + "\tranks=" + std::to_string(entry.ranks) + "\tsection=" + format_citation(entry) +
                       "\tpurpose=" + entry.purpose;
    if (!entry.is_legal()) line += "\ttwin=" + entry.control_case;
    if (!entry.missing.empty()) line += "\tmissing=" + entry.missing;
    if (entry.basis != Basis::standard) line += entry.basis == Basis::draft ? "\tbasis=draft" : "\tbasis=advice";
    if (!entry.warning.empty()) line += "\twarning=" + entry.warning;
    for (const auto& [key, flag] : case_flags<Case>) {
        if (entry.*flag) line.append("\t").append(key).append("=1");
    }
    // A checker may warn only once for each call site, and the thread level and settings hold for a whole launch.
    if (entry.needs_own_launch || entry.is_portability_only || entry.fatal_errors || entry.threads || entry.ends_job ||
        entry.leaks || entry.must_warn || entry.strict)
        line += "\talone=1";
    return line;
}

}  // namespace mpisafe::conformance
