#pragma once

#include <map>

#include "common/state/lease_file.h"

namespace cleanstep::tracker {

// Follows the node's leases and fired timers, to say when they need a sweep. It keeps one descriptor however
// many steps there are: up to 24.11 slurmd leaks pipes into jobs once it has 256 open.
class LeaseWatch {
public:
    static Result<LeaseWatch> open(const state::Directory& state);

    // Readable when there are changes to take in.
    [[nodiscard]] int fd() const { return inotify_.get(); }

    // Fails if the directory has been removed.
    Result<> take_in_changes();

    // Deadline::max() if no lease needs one.
    [[nodiscard]] sys::Deadline next_sweep() const;

    // A step that is slow to die may be deadlocked on its own FUSE mount, which need not wait for its
    // deadline.
    [[nodiscard]] sys::Deadline next_fuse_look() const;
    bool may_have_fuse_deadlock();

    // A sweep is starting. It looks after the leases that are due, and must hear when they change.
    void hand_over();

private:
    struct Known {
        std::optional<state::Lease> lease;
        bool held = true;
        sys::Deadline due = sys::Deadline::max();
        sys::Deadline fuse_look = sys::Deadline::max();
        bool handed_over = false;  // a sweep has seen it, and wants to hear of every change
    };

    LeaseWatch(const state::Directory& state, sys::Fd inotify)
        : state_(&state), inotify_(std::move(inotify)) {}

    void refresh(const std::string& name);
    Result<> refresh_all();

    const state::Directory* state_;
    sys::Fd inotify_;
    std::map<std::string, Known> leases_;
    int timers_watch_ = -1;
    sys::Deadline news_due_ = sys::Deadline::max();
};

}  // namespace cleanstep::tracker
