#include "conformance/runner/buffer.hpp"

#include <sys/mman.h>

#include <algorithm>
#include <new>

#include "conformance/runner/event_log.hpp"

namespace mpisafe::conformance {
namespace {

constexpr std::byte guard{0xA5};
constexpr std::size_t margin = 1024;
// No case sends more than twice what is expected, so an overrun stays inside the mapping and harms no other case.
constexpr std::size_t capacity_factor = 2;

bool is_guard(const std::byte* first, std::size_t size) {
    return std::all_of(first, first + size, [](std::byte value) { return value == guard; });
}

std::size_t compute_mapping_size(const std::vector<Block>& blocks) {
    MPI_Aint end = 0;
    for (const Block& block : blocks) end = std::max(end, block.end());
    return 2 * margin + capacity_factor * end;
}

std::byte* map_memory(std::size_t size) {
    void* memory = mmap(nullptr, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_POPULATE, -1, 0);
    if (memory == MAP_FAILED) throw std::bad_alloc();
    return static_cast<std::byte*>(memory);
}

// Calls visit(element, offset in the buffer, position in the signature).
template <class Visitor>
void for_each_element(const Block& block, Visitor visit) {
    std::size_t position = 0;
    for (MPI_Aint item = 0; item < block.count; ++item) {
        for (const Element& element : block.type.map) {
            visit(element, block.offset + item * block.type.extent + element.offset, position++);
        }
    }
}

}  // namespace

ValueGenerator make_pattern(int seed) {
    return [seed](std::size_t position) { return static_cast<int>(1 + (position * 3 + seed) % 29); };
}

Buffer::Buffer(std::vector<Block> blocks)
    : blocks_(std::move(blocks)),
      initial_error_count_(event_log::get_error_count()),
      size_(compute_mapping_size(blocks_)),
      memory_(map_memory(size_)),
      data_(memory_ + margin) {
    std::fill_n(memory_, size_, guard);
}

Buffer::~Buffer() { munmap(memory_, size_); }

void Buffer::fill(const ValueGenerator& values, std::size_t block_index) {
    for_each_element(blocks_[block_index], [&](const Element& element, MPI_Aint offset, std::size_t position) {
        element.store(data_ + offset, values(position));
    });
}

void Buffer::expect(const ValueGenerator& values, std::size_t elements, std::size_t block_index) const {
    if (event_log::get_error_count() != initial_error_count_) return;
    std::size_t mismatch_count = 0;
    for_each_element(blocks_[block_index], [&](const Element& element, MPI_Aint offset, std::size_t position) {
        const std::byte* address = data_ + offset;
        if (position < elements ? !element.equals(address, values(position)) : !is_guard(address, element.size))
            ++mismatch_count;
    });
    if (mismatch_count == 0) return;
    event_log::record("wrong", std::to_string(mismatch_count) + " of " +
                                   std::to_string(blocks_[block_index].element_count()) + " elements are wrong");
}

std::vector<std::byte> Buffer::copy_contents() const {
    std::vector<std::byte> result;
    for (const Block& block : blocks_) {
        for_each_element(block, [&](const Element& element, MPI_Aint offset, std::size_t) {
            result.insert(result.end(), data_ + offset, data_ + offset + element.size);
        });
    }
    return result;
}

void Buffer::check_guards() const {
    std::vector<std::byte> outside(memory_, memory_ + size_);
    for (const Block& block : blocks_) {
        for_each_element(block, [&](const Element& element, MPI_Aint offset, std::size_t) {
            std::fill_n(outside.data() + margin + offset, element.size, guard);
        });
    }
    const auto changed = std::count_if(outside.begin(), outside.end(), [](std::byte value) { return value != guard; });
    if (changed > 0) event_log::record("overrun", std::to_string(changed) + " bytes outside the buffer were written");
}

void Buffer::release_pages() { madvise(memory_, size_, MADV_DONTNEED); }

}  // namespace mpisafe::conformance
