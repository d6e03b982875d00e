// Provides a per-class free-list allocator.
#pragma once

#include <cstddef>
#include <new>

namespace mpisafe {

// Avoids a heap allocation for objects that are created and deleted for each message. Use under the Lock.
template <class T>
class Pooled {
public:
    static void* operator new(std::size_t size) {
        if (free_ == nullptr) return ::operator new(size);
        Slot* slot = free_;
        free_ = slot->next;
        return slot;
    }
    static void operator delete(void* memory) { free_ = new (memory) Slot{free_}; }

private:
    struct Slot {
        Slot* next;
    };
    static inline Slot* free_ = nullptr;
};

}  // namespace mpisafe
