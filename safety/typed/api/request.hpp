#pragma once

#include "safety/typed/engine/operation_handle.hpp"

namespace mpisafe::typed {

// A non-blocking send or receive that owns its buffer, which is inaccessible until wait() returns it.
// The destructor does not block: a pending send is still delivered, and a pending receive is cancelled or its message
// is discarded.
template <class T>
class [[nodiscard]] Request {
public:
    Request(Request&&) noexcept = default;
    Request& operator=(Request other) noexcept {
        std::swap(buffer_, other.buffer_);
        std::swap(handle_, other.handle_);
        std::swap(status_, other.status_);
        return *this;
    }
    ~Request() {
        handle_.detach({buffer_.release(), [](void* buffer) { delete static_cast<T*>(buffer); }});
    }

    // Whether wait() would return without blocking.
    [[nodiscard]] bool test() { return handle_.test(); }

    // Returns the received value, or the buffer that was sent. Throws Error on failure and on a second call.
    T wait() {
        status_ = handle_.wait();
        return std::move(*buffer_);
    }

    // Valid for a receive, after wait().
    [[nodiscard]] const Status& status() const { return status_; }

private:
    friend class Communicator;

    template <class Start>
    Request(T&& buffer, Start start) : buffer_(std::make_unique<T>(std::move(buffer))), handle_(start(*buffer_)) {}

    std::unique_ptr<T> buffer_;  // on the heap, so that moving the request does not move it
    detail::OperationHandle handle_;
    Status status_;
};

}  // namespace mpisafe::typed
