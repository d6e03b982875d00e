// Provides storage for globals with explicit construction and no destructor.
#pragma once

#include <cstddef>
#include <new>
#include <utility>

namespace mpisafe {

// Constructed by MPI_Init and never destroyed, because programs call MPI from static constructors and destructors, in
// unspecified order.
template <class T>
class Global {
public:
    template <class... Arguments>
    void start(Arguments&&... arguments) {
        new (storage_) T(std::forward<Arguments>(arguments)...);
    }
    T* operator->() { return std::launder(reinterpret_cast<T*>(storage_)); }
    T& operator*() { return *operator->(); }

private:
    alignas(T) std::byte storage_[sizeof(T)];
};

}  // namespace mpisafe
