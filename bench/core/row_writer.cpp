#include "bench/core/row_writer.hpp"

#include <cerrno>
#include <nlohmann/json.hpp>
#include <system_error>

namespace mpisafe::bench {
namespace {

using Json = nlohmann::ordered_json;

Json make_descriptor_fields(const Benchmark& benchmark) {
    const BenchmarkDescriptor& descriptor = benchmark.descriptor;
    Json fields{{"benchmark", benchmark.get_id()},       {"family", descriptor.family},
                {"operation", descriptor.operation},     {"datatype", descriptor.datatype},
                {"pattern", descriptor.pattern},         {"window", descriptor.window},
                {"bytes", benchmark.get_payload_bytes()}};
    if (const GroupFactory* group = benchmark.get_group_factory())
        fields.update({{"first_call", group->first_call}, {"members", benchmark.size}});
    for (const auto& [key, value] : descriptor.extra_fields) fields[key] = value;
    return fields;
}

}  // namespace

std::string format_listing(const Benchmark& benchmark) {
    Json fields = make_descriptor_fields(benchmark);
    fields["tags"] = benchmark.get_tags();
    return fields.dump();
}

bool is_oversubscribed(const Benchmark& benchmark, const LaunchInfo& launch) {
    const GroupFactory* const group = benchmark.get_group_factory();
    return launch.oversubscribed && (group == nullptr || group->scope == GroupFactory::Scope::collective);
}

RowWriter::RowWriter(std::string path, LaunchInfo launch)
    : path_(std::move(path)), launch_(std::move(launch)), file_(path_) {
    throw_if_failed();
}

void RowWriter::write(const Benchmark& benchmark, const Samples& samples) {
    Json row = make_descriptor_fields(benchmark);
    row.update({{"ranks", launch_.rank_count},
                {"hosts", launch_.host_count},
                {"oversubscribed", is_oversubscribed(benchmark, launch_)}});
    samples.rounds.add_to_row(row, samples.messages_per_round);
    file_ << row << std::endl;
    throw_if_failed();
}

void RowWriter::throw_if_failed() const {
    if (!file_) throw std::system_error(errno, std::generic_category(), "cannot write " + path_);
}

}  // namespace mpisafe::bench
