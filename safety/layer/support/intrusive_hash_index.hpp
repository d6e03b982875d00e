// Provides Fibonacci hashing and an order-preserving intrusive hash table.
#pragma once

#include <algorithm>
#include <boost/intrusive/list.hpp>
#include <cstdint>
#include <type_traits>
#include <vector>

namespace mpisafe {

// Hashes `key` to 32 bits. MPI handles are integers in some libraries and pointers in others.
template <class Key>
std::uint32_t fibonacci_hash(Key key) {
    if constexpr (std::is_pointer_v<Key>) {
        return fibonacci_hash(static_cast<std::uint32_t>(reinterpret_cast<std::uintptr_t>(key)));
    } else if constexpr (sizeof key <= sizeof(std::uint32_t)) {
        return static_cast<std::uint32_t>(key) * 0x9e3779b1U;
    } else {
        return (static_cast<std::uint64_t>(key) * 0x9e3779b97f4a7c15) >> 32;
    }
}

struct HashIndexHook : boost::intrusive::list_base_hook<boost::intrusive::link_mode<boost::intrusive::auto_unlink>> {
    std::uint32_t hash = 0;
};

// `T` derives from HashIndexHook. Unlike std::unordered_multimap, the index preserves the order within a bucket, also
// across rehashing, and does not allocate per entry.
template <class T>
class IntrusiveHashIndex {
public:
    using List = boost::intrusive::list<T, boost::intrusive::constant_time_size<false>>;

    List& operator[](std::uint32_t hash) { return lists_[hash & mask_]; }
    bool empty() const { return size_ == 0; }

    // Inserts `item` at the end of its bucket, but before the trailing items that satisfy `is_later`.
    template <class IsLater>
    void insert(T& item, std::uint32_t hash, IsLater is_later) {
        if (++size_ > mask_ / 2) grow();
        item.hash = hash;
        List& list = (*this)[hash];
        auto position = list.end();
        while (position != list.begin() && is_later(*std::prev(position))) --position;
        list.insert(position, item);
    }

    void append(T& item, std::uint32_t hash) {
        insert(item, hash, [](const T&) { return false; });
    }

    template <class Predicate>
    bool any_of(Predicate predicate) {
        return std::ranges::any_of(lists_,
                                   [&](List& list) { return std::any_of(list.begin(), list.end(), predicate); });
    }

    void erase(T& item) {
        item.unlink();
        --size_;
    }

private:
    [[gnu::noinline]] void grow() {
        std::vector<List> old(lists_.size() * 2);
        old.swap(lists_);
        mask_ = lists_.size() - 1;
        for (List& list : old) list.clear_and_dispose([this](T* item) { (*this)[item->hash].push_back(*item); });
    }

    std::uint32_t mask_ = 63;
    std::uint32_t size_ = 0;
    std::vector<List> lists_{mask_ + 1};
};

}  // namespace mpisafe
