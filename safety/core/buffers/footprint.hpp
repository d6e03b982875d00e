// Represents the bytes that a buffer occupies as a tree that mirrors its datatype, so that no type is flattened.
#pragma once

#include <algorithm>
#include <boost/smart_ptr/intrusive_ptr.hpp>
#include <cstdint>
#include <limits>
#include <vector>

namespace mpisafe {

struct Range {
    std::int64_t begin = 0, end = 0;

    // The identity element of cover(). It intersects no range.
    static constexpr Range make_empty() {
        return {std::numeric_limits<std::int64_t>::max(), std::numeric_limits<std::int64_t>::min()};
    }

    std::int64_t length() const { return end - begin; }
    bool intersects(Range other) const { return begin < other.end && other.begin < end; }
    Range moved(std::int64_t offset) const { return {begin + offset, end + offset}; }
    void cover(Range other) { *this = {std::min(begin, other.begin), std::max(end, other.end)}; }
};

inline std::int64_t get_address(const void* buffer) { return reinterpret_cast<std::intptr_t>(buffer); }

// Parts that are too large or too complex are omitted, so an overlap test has false negatives but no false positives.
// The reference counts are not atomic: one lock must guard all footprints.
class Footprint {
public:
    Footprint() = default;
    explicit Footprint(Range range) : shape_{range} {}

    // Builds a union of footprints. Does not allocate while each part is contiguous and starts where the previous
    // ended.
    class Builder;

    bool empty() const { return shape_.bounds.length() == 0; }
    bool is_contiguous() const { return !body_; }
    Range bounds() const { return shape_.bounds; }

    Footprint moved(std::int64_t offset) const {
        Footprint result = *this;
        result.shape_.bounds = shape_.bounds.moved(offset);
        return result;
    }
    Footprint repeated(std::int64_t count, std::int64_t stride) const;
    // Returns the same bytes in a form for which repeated() does not allocate.
    Footprint wrapped() const;

    bool overlaps(const Footprint& other) const {
        return bounds().intersects(other.bounds()) && !empty() && !other.empty() && overlaps_within_bounds(other);
    }
    bool overlaps_itself() const { return !is_contiguous() && has_self_overlap(); }

    // Every byte lies at first_byte + k * `stride` + offset, with offset < `width`, as in a column of a matrix.
    // `stride` is 0 if no pattern is known.
    struct StridePattern {
        std::int64_t stride = 0, width = 0;
    };
    StridePattern get_stride_pattern() const;

private:
    struct Body;
    class Search;

    // Contiguous if `body` is null. Otherwise `count` copies of `body`, `stride` bytes apart, from `bounds.begin` up.
    struct Shape {
        Range bounds;
        std::int64_t count = 1, stride = 0;
        const Body* body = nullptr;
    };

    explicit Footprint(std::vector<Footprint> parts);
    bool overlaps_within_bounds(const Footprint& other) const;
    bool has_self_overlap() const;

    Shape shape_;
    boost::intrusive_ptr<const Body> body_;
};

struct Footprint::Body {
    std::vector<Footprint> parts;        // sorted by first byte; the lowest is at offset 0
    std::vector<std::int64_t> max_ends;  // the prefix maximum of the parts' end offsets
    std::uint64_t hash = 0;
    mutable std::size_t references = 0;

    // Recursive, and out of line because many hot paths destroy a footprint.
    void destroy() const;
    friend void intrusive_ptr_add_ref(const Body* body) { ++body->references; }
    friend void intrusive_ptr_release(const Body* body) {
        if (--body->references == 0) body->destroy();
    }
    std::int64_t length() const { return max_ends.back(); }
};

class Footprint::Builder {
public:
    void add(Footprint part) {
        if (part.empty()) return;
        if (last_.is_contiguous() && part.is_contiguous() && !last_.empty() &&
            last_.bounds().end == part.bounds().begin) {
            last_.shape_.bounds.end = part.bounds().end;
            return;
        }
        if (!last_.empty()) flush_last_part();
        last_ = std::move(part);
    }

    Footprint finish() && { return parts_.empty() ? std::move(last_) : join(); }

private:
    void flush_last_part();
    Footprint join();

    std::vector<Footprint> parts_;
    Footprint last_;
};

}  // namespace mpisafe
