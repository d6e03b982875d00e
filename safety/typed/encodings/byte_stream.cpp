#include "safety/typed/encodings/byte_stream.hpp"

#include <algorithm>

#include "safety/typed/base/error.hpp"

namespace mpisafe::typed::detail {

void ScratchBuffer::reserve(std::size_t capacity, std::size_t preserved_bytes) {
    if (capacity <= capacity_) return;
    auto new_bytes = std::make_unique_for_overwrite<std::byte[]>(capacity);
    std::copy_n(data(), preserved_bytes, new_bytes.get());
    bytes_ = std::move(new_bytes);
    capacity_ = capacity;
}

void Writer::grow(std::size_t bytes) {
    const std::size_t used = written().size();
    const std::size_t capacity =
        used + bytes <= scratch_.capacity() ? scratch_.capacity() : used + std::max(bytes, used);
    reserve(capacity, capacity);
}

void Writer::reserve(std::size_t capacity, std::size_t grow_threshold) {
    const std::size_t used = written().size();
    scratch_.reserve(capacity, used);
    position_ = scratch_.data() + used;
    end_ = scratch_.data() + grow_threshold;
}

bool Writer::add_separate_block(const void* data, std::size_t bytes) {
    if (blocks_ != nullptr) blocks_->emplace_back(static_cast<const std::byte*>(data), bytes);
    return blocks_ != nullptr;
}

const std::byte* Reader::wait_for_bytes(const std::byte* position, std::size_t bytes) {
    if (bytes > static_cast<std::size_t>(end_ - position)) throw_damaged();
    while (received_end_ < position + bytes) received_end_ += receive_segment();
    return received_end_;
}

bool Reader::add_separate_block(void* data, std::size_t bytes) {
    if (blocks_ == nullptr) return false;
    if (bytes > block_bytes_) throw_damaged();
    block_bytes_ -= bytes;
    blocks_->emplace_back(static_cast<std::byte*>(data), bytes);
    return true;
}

void Reader::throw_damaged() { throw Error(Fault::damaged, "a length field of the message is corrupt"); }

void Reader::throw_too_large() {
    throw Error(Fault::too_large, "the message needs more memory than Limits::message_bytes allows");
}

}  // namespace mpisafe::typed::detail
