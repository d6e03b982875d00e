// Builds footprint trees and searches them for overlaps.
#include "safety/core/buffers/footprint.hpp"

#include <cstdlib>
#include <unordered_set>

#include "safety/core/signature/digest.hpp"

namespace mpisafe {
namespace {

// Larger than any address space, yet small enough that sums of offsets cannot overflow.
constexpr std::int64_t max_offset = std::int64_t{1} << 58;

std::int64_t floor_divide(std::int64_t value, std::int64_t divisor) {
    return value / divisor - (value % divisor < 0 ? 1 : 0);
}

}  // namespace

// Traverses two trees simultaneously, pruning by bounding range, up to a step limit.
class Footprint::Search {
public:
    // Programs repeat the same query, so a long search that finds no overlap is memoized.
    template <class Query>
    static bool run(Query query, Shape first, Shape second) {
        constexpr std::int64_t short_step_limit = 64, max_steps = 1 << 24;
        constexpr std::size_t max_cached_results = 1 << 16;
        Search short_search(short_step_limit);
        if (const bool found = query(short_search); found || !short_search.is_exhausted()) return found;

        static auto& disjoint_keys =
            *new std::unordered_set<std::uint64_t>;  // MPI may be called after static destructors
        const std::uint64_t key =
            mix(mix(compute_key(first), compute_key(second)), first.bounds.begin - second.bounds.begin);
        if (disjoint_keys.contains(key)) return false;
        if (Search full_search(max_steps); query(full_search)) return true;
        if (disjoint_keys.size() == max_cached_results) disjoint_keys.clear();
        disjoint_keys.insert(key);
        return false;
    }

    bool intersects(Shape one, Shape other) {
        if (--remaining_steps_ < 0 || !one.bounds.intersects(other.bounds)) return false;
        one = unwrap(one);
        other = unwrap(other);
        if (one.body == nullptr && other.body == nullptr) return true;
        if (one.count > 1 && other.count > 1 && one.stride == other.stride) {
            // Whether two copies intersect depends only on the difference of their indices.
            const Shape first = copy(one, 0);
            return any_copy(other, first.bounds, 1 - one.count, [&](Shape each) { return intersects(first, each); });
        }
        if (get_granularity(one) < get_granularity(other)) std::swap(one, other);
        const auto intersects_other = [&](Shape each) { return intersects(each, other); };
        return one.count > 1 ? any_copy(one, other.bounds, 0, intersects_other)
                             : any_part(one, other.bounds, one.body->parts.size(), intersects_other);
    }

    bool intersects_itself(Shape shape) {
        if (shape.body == nullptr) return false;
        const Shape first = copy(shape, 0);
        if (shape.count > 1 && any_copy(shape, first.bounds, 1, [&](Shape each) { return intersects(first, each); }))
            return true;
        for (std::size_t index = 0; index < shape.body->parts.size() && --remaining_steps_ >= 0; ++index) {
            const Shape one = part(first, index);
            if (intersects_itself(one) ||
                any_part(first, one.bounds, index, [&](Shape each) { return intersects(one, each); }))
                return true;
        }
        return false;
    }

    // Equal shapes have equal keys, at any address.
    static std::uint64_t compute_key(Shape shape) {
        return mix(mix(shape.body != nullptr ? shape.body->hash : 0, shape.bounds.length()), shape.count);
    }

private:
    explicit Search(std::int64_t steps) : remaining_steps_(steps) {}
    bool is_exhausted() const { return remaining_steps_ < 0; }

    static std::int64_t get_granularity(Shape shape) {
        return shape.body == nullptr ? 0 : std::max(shape.stride, shape.body->length());
    }
    static Shape copy(Shape shape, std::int64_t index) {
        return {Range{0, shape.body->length()}.moved(shape.bounds.begin + index * shape.stride), 1, 0, shape.body};
    }
    static Shape part(Shape shape, std::size_t index) {
        Shape result = shape.body->parts[index].shape_;
        result.bounds = result.bounds.moved(shape.bounds.begin);
        return result;
    }
    static Shape unwrap(Shape shape) {
        while (shape.body != nullptr && shape.count == 1 && shape.body->parts.size() == 1) shape = part(shape, 0);
        return shape;
    }

    // Applies `test` to the copies that intersect `window`, from index `lowest` on.
    template <class Test>
    bool any_copy(Shape shape, Range window, std::int64_t lowest, Test test) const {
        window = window.moved(-shape.bounds.begin);
        const std::int64_t first =
            std::max(lowest, floor_divide(window.begin - shape.body->length(), shape.stride) + 1);
        const std::int64_t last = std::min(shape.count - 1, floor_divide(window.end - 1, shape.stride));
        for (std::int64_t index = first; index <= last && !is_exhausted(); ++index) {
            if (test(copy(shape, index))) return true;
        }
        return false;
    }

    // Applies `test` to each of the first `count` parts that may intersect `window`.
    template <class Test>
    bool any_part(Shape shape, Range window, std::size_t count, Test test) const {
        window = window.moved(-shape.bounds.begin);
        const Body& body = *shape.body;
        std::size_t index = std::ranges::upper_bound(body.max_ends, window.begin) - body.max_ends.begin();
        for (; index < count && body.parts[index].bounds().begin < window.end && !is_exhausted(); ++index) {
            if (test(part(shape, index))) return true;
        }
        return false;
    }

    std::int64_t remaining_steps_;
};

Footprint::Footprint(std::vector<Footprint> parts) {
    std::erase_if(parts, [](const Footprint& part) {
        return part.bounds().begin < -max_offset || part.bounds().end > max_offset;
    });
    if (parts.empty()) return;
    std::ranges::sort(parts, {}, [](const Footprint& part) { return part.bounds().begin; });
    const std::int64_t origin = parts.front().bounds().begin;
    auto* body = new Body;
    body_ = body;
    body->max_ends.reserve(parts.size());
    for (Footprint& part : parts) {
        part.shape_.bounds = part.bounds().moved(-origin);
        body->hash = mix(mix(body->hash, part.bounds().begin), Search::compute_key(part.shape_));
        body->max_ends.push_back(std::max(part.bounds().end, body->max_ends.empty() ? 0 : body->max_ends.back()));
    }
    body->parts = std::move(parts);
    shape_ = {Range{0, body->length()}.moved(origin), 1, 0, body};
}

void Footprint::Body::destroy() const { delete this; }

void Footprint::Builder::flush_last_part() { parts_.push_back(std::move(last_)); }

Footprint Footprint::Builder::join() {
    flush_last_part();
    return Footprint(std::move(parts_));
}

Footprint Footprint::wrapped() const {
    return empty() || (body_ && shape_.count == 1) ? *this : Footprint(std::vector{*this});
}

Footprint Footprint::repeated(std::int64_t count, std::int64_t stride) const {
    std::int64_t last_offset = 0;
    if (count == 1) return *this;
    if (count <= 0 || empty() || __builtin_mul_overflow(count - 1, stride, &last_offset) ||
        last_offset < bounds().length() - max_offset || last_offset > max_offset - bounds().length()) {
        return {};
    }
    if (stride == 0) return Footprint(std::vector{*this, *this});
    stride = std::abs(stride);
    Range all = bounds();
    all.cover(all.moved(last_offset));
    if (is_contiguous() && stride == bounds().length()) return Footprint(all);

    const bool continues = shape_.count > 1 && stride == shape_.count * shape_.stride;
    Footprint result = continues ? *this : wrapped();
    if (!result.empty())
        result.shape_ = {all, count * result.shape_.count, continues ? shape_.stride : stride, result.body_.get()};
    return result;
}

bool Footprint::overlaps_within_bounds(const Footprint& other) const {
    return Search::run([&](Search& search) { return search.intersects(shape_, other.shape_); }, shape_, other.shape_);
}

bool Footprint::has_self_overlap() const {
    const Shape none{{shape_.bounds.begin, shape_.bounds.begin}};
    return Search::run([&](Search& search) { return search.intersects_itself(shape_); }, shape_, none);
}

Footprint::StridePattern Footprint::get_stride_pattern() const {
    if (!body_) return {};
    if (shape_.count > 1 && body_->length() < shape_.stride) return {shape_.stride, body_->length()};
    StridePattern inner = body_->parts.size() == 1 ? body_->parts.front().get_stride_pattern() : StridePattern{};
    inner.width += (shape_.count - 1) * shape_.stride;
    return inner.width < inner.stride ? inner : StridePattern{};
}

}  // namespace mpisafe
