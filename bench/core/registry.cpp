#include "bench/core/registry.hpp"

#include <algorithm>

namespace mpisafe::bench {
namespace {

// Function-local, because static initializers of other translation units register benchmarks.
std::multimap<int, BenchmarkDescriptor>& get_registry() {
    static std::multimap<int, BenchmarkDescriptor> descriptors_by_order;
    return descriptors_by_order;
}

Sizes select_sizes(const BenchmarkDescriptor& descriptor, int world_size, const Sizes& requested_sizes) {
    if (!requested_sizes.empty() && !descriptor.has_fixed_sizes) return requested_sizes;
    if (!descriptor.sizes.empty()) return descriptor.sizes;
    return make_geometric_sizes(min_group_members, std::max(world_size, min_group_members));
}

}  // namespace

std::string Benchmark::get_id() const {
    return descriptor.id + (get_group_factory() != nullptr ? "/members:" : "/bytes:") + std::to_string(size);
}

int Benchmark::get_payload_bytes() const {
    const int element_bytes = descriptor.element_bytes;
    return get_group_factory() != nullptr ? 0 : (size + element_bytes - 1) / element_bytes * element_bytes;
}

std::set<std::string> Benchmark::get_tags() const {
    std::set<std::string> names;
    for (const Tag& tag : descriptor.tags) {
        if (tag.sizes.empty() || std::ranges::count(tag.sizes, size) > 0) names.insert(tag.name);
    }
    return names;
}

bool register_benchmarks(int order, std::vector<BenchmarkDescriptor> descriptors) {
    for (BenchmarkDescriptor& descriptor : descriptors) get_registry().emplace(order, std::move(descriptor));
    return true;
}

std::vector<Benchmark> list_benchmarks(int world_size, const Sizes& requested_sizes) {
    std::vector<Benchmark> benchmarks;
    for (const auto& [order, descriptor] : get_registry()) {
        for (const int size : select_sizes(descriptor, world_size, requested_sizes))
            benchmarks.push_back({descriptor, size});
    }
    return benchmarks;
}

Sizes make_geometric_sizes(int first, int last, int factor) {
    Sizes sizes;
    for (long long size = first; size < last; size *= factor) sizes.push_back(static_cast<int>(size));
    sizes.push_back(last);
    return sizes;
}

}  // namespace mpisafe::bench
