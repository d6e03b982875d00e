// Caches the CollectiveArguments of a call for the next call with the same arguments. Programs repeat their
// collectives, and every rank waits while the last rank computes its digest. Disabled under MPI_THREAD_MULTIPLE.
#pragma once

#include <array>
#include <optional>
#include <type_traits>

#include "safety/layer/collectives/collective_arguments.hpp"

namespace mpisafe {

class CollectiveArgumentCache {
public:
    // The call site, handle_generation, and one word for each argument.
    using Key = std::array<std::uint64_t, 12>;

    template <class... Arguments>
    static Key make_key(const CallSite& site, CallName name, Arguments... arguments) {
        return {to_word(site.return_address) ^ name.hash, handle_generation.load(std::memory_order_relaxed),
                to_word(arguments)...};
    }

    // Only the first `Length` words of `key` are significant.
    template <std::size_t Length>
    const CollectiveArguments* find(const Key& key) {
        const Entry& entry = get_entry<Length>(key);
        std::uint64_t difference = 0;
        for (std::size_t i = 0; i < Length; ++i) difference |= entry.key[i] ^ key[i];
        if (difference != 0) return nullptr;
        const CollectiveArguments& cached = *entry.collective_arguments;
        // The last rank to reach a collective finds the other digests already in its channels, so prefetch them.
        for (const Peer* peer : cached.communicator().collective_context.others) peer->channel.prefetch();
        return cached.has_counts(entry.counts) && cached.is_disjoint_from_pending_receives() ? &cached : nullptr;
    }

    template <std::size_t Length>
    void insert(const Key& key, const CollectiveArguments& collective_arguments) {
        if (!process->threaded) get_entry<Length>(key).insert(key, collective_arguments);
    }

private:
    struct Entry {
        Key key{};
        CollectiveArguments::Counts counts{};
        CollectiveArgumentsPtr collective_arguments;

        [[gnu::noinline]] void insert(const Key& new_key, const CollectiveArguments& new_arguments) {
            if (const auto new_counts = new_arguments.get_counts_if_cacheable())
                *this = {new_key, *new_counts, &new_arguments};
        }
    };

    template <class Argument>
    static std::uint64_t to_word(Argument argument) {
        if constexpr (std::is_pointer_v<Argument>) {
            return reinterpret_cast<std::uintptr_t>(argument);
        } else {
            return static_cast<std::uint64_t>(argument);
        }
    }

    // Direct-mapped by the call site and the last argument, which is the root in a rooted collective.
    template <std::size_t Length>
    Entry& get_entry(const Key& key) {
        return entries_[(fibonacci_hash(key[0]) + key[Length - 1]) % entries_.size()];
    }

    std::array<Entry, 32> entries_;
};

inline Global<CollectiveArgumentCache> collective_argument_cache;

}  // namespace mpisafe
