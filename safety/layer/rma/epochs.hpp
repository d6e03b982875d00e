// Tracks the epochs that this rank has open on a window, and checks RMA and synchronization calls against them.
#pragma once

#include <boost/container/flat_set.hpp>
#include <optional>

#include "safety/layer/validation/usage_error.hpp"

namespace mpisafe {

class Epochs {
public:
    using Ranks = boost::container::flat_set<int>;

    // False if synchronization calls may bypass the layer. No epoch error is then reported.
    bool is_checking_enabled = true;

    // Also records that an access has opened a fence epoch.
    bool is_access_allowed(int target, bool with_request) {
        if (all_locked_ || locked_.contains(target)) return true;
        if (with_request || !(started_ ? started_->contains(target) : fenced_ && locked_.empty()))
            return !is_checking_enabled;
        needs_closing_fence_ = !started_;
        return true;
    }
    // For an access that is_access_allowed() rejected.
    OptionalUsageError make_epoch_error(int target, bool with_request) const;

    OptionalUsageError check_fence(int assertion) const;
    void fence(int assertion) {
        fenced_ = (assertion & MPI_MODE_NOSUCCEED) == 0;
        needs_closing_fence_ = false;
    }

    OptionalUsageError check_lock(int target) const;
    void lock(int target) { locked_.insert(target); }
    OptionalUsageError check_unlock(int target) const;
    void unlock(int target) { locked_.erase(target); }

    // For MPI_Win_lock_all and MPI_Win_start, which may overlap no other access epoch.
    OptionalUsageError check_opening() const;
    OptionalUsageError check_unlock_all() const;
    void set_all_locked(bool locked) { all_locked_ = locked; }
    OptionalUsageError check_complete() const;
    void set_started(std::optional<Ranks> targets) { started_ = std::move(targets); }

    OptionalUsageError check_post() const;
    OptionalUsageError check_wait() const;
    void set_posted(bool posted) { posted_ = posted; }

    OptionalUsageError check_flush() const;
    OptionalUsageError check_free() const;

private:
    OptionalUsageError make_sync_error(std::string description) const;
    // The name of the call that must close the open access epoch, or null if none is open.
    const char* get_closing_call() const;
    OptionalUsageError check_no_open_epoch(const char* description, const char* closing_call) const;

    // A fence opens an epoch only if an access follows it. Another fence must then close that epoch.
    bool fenced_ = false;
    bool needs_closing_fence_ = false;
    bool all_locked_ = false;
    bool posted_ = false;
    Ranks locked_;
    std::optional<Ranks> started_;
};

}  // namespace mpisafe
