// After a digest mismatch, gathers every rank's arguments on member 0, which writes one finding for all ranks.
#pragma once

#include <unordered_set>

#include "safety/layer/collectives/collective_arguments.hpp"
#include "safety/layer/collectives/digest_exchange.hpp"

namespace mpisafe {

class MismatchReporter {
public:
    // An outcome other than an error class: the digests mismatch, but the call is passed to the library.
    static constexpr int downgraded_or_suppressed = -1;

    // Returns the digest of `collective_arguments`, flagged so that all ranks can tell whether a warning is still due.
    ArgumentDigest make_digest(const CollectiveArguments& collective_arguments) const {
        ++process->checked;
        ArgumentDigest digest = collective_arguments.get_digest();
        if (warned_sites_.empty() || !was_warned(collective_arguments.site()))
            digest.flow.traits |= DataChecksum::site_not_warned;
        if (has_read_tag_bound()) digest.flow.traits |= DataChecksum::has_read_tag_bound;
        return digest;
    }

    // Returns the outcome of a completed `digest_exchange`; see BlockingCheck::wait(). `all_present` means that every
    // rank is known to be waiting in the call. May wait for the other ranks, and takes the Lock as needed.
    int get_outcome(const CollectiveArguments& collective_arguments, const DigestExchange& digest_exchange,
                    bool all_present) {
        if ((digest_exchange.total().flow.traits & DataChecksum::has_read_tag_bound) != 0) record_tag_bound_read();
        const MismatchKind mismatch = digest_exchange.total().mismatch();
        return mismatch == MismatchKind::none
                   ? MPI_SUCCESS
                   : gather_and_report(collective_arguments, digest_exchange, mismatch, all_present);
    }

private:
    bool was_warned(const CallSite& site) const;
    int gather_and_report(const CollectiveArguments& collective_arguments, const DigestExchange& digest_exchange,
                          MismatchKind mismatch, bool all_present);

    std::unordered_set<const void*> warned_sites_;
};

inline Global<MismatchReporter> mismatch_reporter;

// Whether a check that prevents an unsafe start may be downgraded or suppressed. If so, a nonblocking collective must
// start anyway, since the outcome is known only later.
[[gnu::cold]] bool may_downgrade_unsafe_start();

}  // namespace mpisafe
