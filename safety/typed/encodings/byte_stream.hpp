// The byte streams that the iovec and serialised encodings write and read. Reader validates every length before using
// it.
//
// Encoders access a stream through a Cursor, a local copy of its position. A byte store may alias any object whose
// address has escaped, so only a local copy can stay in registers.
#pragma once

#include <cstddef>
#include <cstring>
#include <memory>
#include <span>
#include <utility>
#include <vector>

namespace mpisafe::typed::detail {

// From this size, sending a heap block as a separate message costs less than copying it twice.
inline constexpr std::size_t min_block_bytes = 16384;

// memcpy for a size known only at run time. Up to 64 bytes, two overlapping fixed-size copies cost less than the call.
[[gnu::always_inline]] inline void copy_bytes(std::byte* target, const std::byte* source, std::size_t bytes) {
    const auto copy_head_and_tail = [&](std::size_t width) __attribute__((always_inline)) {
        std::memcpy(target, source, width);
        std::memcpy(target + bytes - width, source + bytes - width, width);
    };
    // Hides the range of `bytes` from GCC, which would otherwise expand memcpy into a slow `rep movs`.
    asm("" : "+r"(bytes));
    if (bytes >= 32 && bytes <= 64) return copy_head_and_tail(32);
    if (bytes >= 8 && bytes < 16) return copy_head_and_tail(8);
    if (bytes >= 16 && bytes < 32) return copy_head_and_tail(16);
    if (bytes != 0) std::memcpy(target, source, bytes);
}

// A growable byte buffer that, unlike std::vector, does not zero new memory.
class ScratchBuffer {
public:
    ScratchBuffer() = default;
    ScratchBuffer(ScratchBuffer&& other) noexcept { *this = std::move(other); }
    ScratchBuffer& operator=(ScratchBuffer&& other) noexcept {
        std::swap(bytes_, other.bytes_);
        std::swap(capacity_, other.capacity_);
        return *this;
    }

    [[nodiscard]] std::byte* data() const { return bytes_.get(); }
    [[nodiscard]] std::size_t capacity() const { return capacity_; }
    void reserve(std::size_t capacity, std::size_t preserved_bytes = 0);

private:
    std::unique_ptr<std::byte[]> bytes_;
    std::size_t capacity_ = 0;
};

class Writer {
public:
    using Blocks = std::vector<std::span<const std::byte>>;

    class Cursor {
    public:
        explicit Cursor(Writer& writer) : writer_(writer), position_(writer.position_), end_(writer.end_) {}
        Cursor(const Cursor&) = delete;
        Cursor& operator=(const Cursor&) = delete;
        ~Cursor() { writer_.position_ = position_; }

        template <class T>
        void put(const T& value) {
            std::memcpy(advance(sizeof value), std::addressof(value), sizeof value);
        }

        void put(const void* data, std::size_t bytes) {
            copy_bytes(advance(bytes), static_cast<const std::byte*>(data), bytes);
        }

        // Like put(), but a block of at least `min_block_bytes` is not copied; it is sent separately from `data`.
        void gather(const void* data, std::size_t bytes) {
            if (bytes < min_block_bytes || !writer_.add_separate_block(data, bytes)) put(data, bytes);
        }

    private:
        std::byte* advance(std::size_t bytes) {
            if (bytes > static_cast<std::size_t>(end_ - position_)) [[unlikely]] {
                writer_.position_ = position_;
                writer_.grow(bytes);
                position_ = writer_.position_;
                end_ = writer_.end_;
            }
            return std::exchange(position_, position_ + bytes);
        }

        Writer& writer_;
        std::byte* position_;
        std::byte* end_;
    };

    // If `blocks` is null, gather() copies every block.
    explicit Writer(ScratchBuffer& scratch, Blocks* blocks = nullptr)
        : scratch_(scratch), position_(scratch.data()), end_(position_ + scratch.capacity()), blocks_(blocks) {}
    virtual ~Writer() = default;

    [[nodiscard]] std::span<const std::byte> written() const { return {scratch_.data(), position_}; }

protected:
    virtual void grow(std::size_t bytes);
    // Reserves `capacity` bytes. grow() is called again before a write passes offset `grow_threshold`.
    void reserve(std::size_t capacity, std::size_t grow_threshold);

private:
    bool add_separate_block(const void* data, std::size_t bytes);

    ScratchBuffer& scratch_;
    std::byte* position_;
    std::byte* end_;
    Blocks* blocks_;
};

// Has Writer's cursor interface, but only computes the encoded size.
struct SizeCounter {
    class Cursor {
    public:
        explicit Cursor(SizeCounter& counter) : counter_(counter) {}
        Cursor(const Cursor&) = delete;
        Cursor& operator=(const Cursor&) = delete;
        ~Cursor() { counter_.bytes += bytes_; }

        template <class T>
        void put(const T& /*value*/) {
            bytes_ += sizeof(T);
        }
        void put(const void* /*data*/, std::size_t bytes) { bytes_ += bytes; }
        void gather(const void* data, std::size_t bytes) {
            if (bytes >= min_block_bytes) counter_.has_blocks = true;
            put(data, bytes);
        }

    private:
        SizeCounter& counter_;
        std::size_t bytes_ = 0;
    };

    std::size_t bytes = 0;
    bool has_blocks = false;
};

// Throws Error, with Fault::damaged or Fault::too_large.
class Reader {
public:
    using Blocks = std::vector<std::span<std::byte>>;

    class Cursor {
    public:
        explicit Cursor(Reader& reader)
            : reader_(reader), position_(reader.position_), received_end_(reader.received_end_) {}
        Cursor(const Cursor&) = delete;
        Cursor& operator=(const Cursor&) = delete;
        ~Cursor() { reader_.position_ = position_; }

        // Call before resizing a container to `count` elements. Throws if the rest of the message is too short for
        // them, or if they exceed the allocation limit.
        void check_allocation(std::size_t count, std::size_t min_bytes, std::size_t object_bytes) {
            std::size_t bytes = 0;
            if (__builtin_mul_overflow(count, min_bytes, &bytes) ||
                bytes > reader_.end_ - position_ + reader_.block_bytes_) [[unlikely]]
                throw_damaged();
            if (__builtin_mul_overflow(count, object_bytes, &bytes) || bytes > reader_.allocation_limit_) [[unlikely]]
                throw_too_large();
            reader_.allocation_limit_ -= bytes;
        }

        template <class T>
        void get(T& value) {
            std::memcpy(static_cast<void*>(std::addressof(value)), advance(sizeof value), sizeof value);
        }

        void get(void* data, std::size_t bytes) { copy_bytes(static_cast<std::byte*>(data), advance(bytes), bytes); }

        // The counterpart of gather().
        void scatter(void* data, std::size_t bytes) {
            if (bytes < min_block_bytes || !reader_.add_separate_block(data, bytes)) get(data, bytes);
        }

    private:
        const std::byte* advance(std::size_t bytes) {
            if (bytes > static_cast<std::size_t>(received_end_ - position_)) [[unlikely]]
                received_end_ = reader_.wait_for_bytes(position_, bytes);
            return std::exchange(position_, position_ + bytes);
        }

        Reader& reader_;
        const std::byte* position_;
        const std::byte* received_end_;
    };

    // Containers may allocate `allocation_limit` bytes in total. `block_bytes` is the total size of the separately sent
    // blocks; scatter() appends their target addresses to `blocks`.
    Reader(std::span<const std::byte> bytes, std::size_t allocation_limit, Blocks* blocks = nullptr,
           std::size_t block_bytes = 0)
        : position_(bytes.data()),
          received_end_(position_),
          end_(position_ + bytes.size()),
          allocation_limit_(allocation_limit),
          blocks_(blocks),
          block_bytes_(block_bytes) {}
    virtual ~Reader() = default;

    void require_end() const {
        if (position_ != end_ || block_bytes_ != 0) throw_damaged();
    }

    [[noreturn]] static void throw_damaged();
    [[noreturn]] static void throw_too_large();

protected:
    // Waits for the next segment of the message, and returns its size.
    virtual std::size_t receive_segment() { return end_ - received_end_; }

private:
    const std::byte* wait_for_bytes(const std::byte* position, std::size_t bytes);
    bool add_separate_block(void* data, std::size_t bytes);

    const std::byte* position_;
    const std::byte* received_end_;
    const std::byte* end_;
    std::size_t allocation_limit_;
    Blocks* blocks_;
    std::size_t block_bytes_;
};

}  // namespace mpisafe::typed::detail
