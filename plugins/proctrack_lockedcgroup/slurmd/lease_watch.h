#pragma once

#include <map>

#include "common/state/lease_file.h"
#include "plugins/proctrack_lockedcgroup/slurmd/inotify.h"

namespace cleanstep::tracker {

// Follows the node's leases and fired timers, to say when they need a sweep. It keeps no descriptor for each
// step: up to 24.11 slurmd leaks pipes into jobs once it has 256 open.
class LeaseWatch {
public:
    static Result<LeaseWatch> open(const state::Directory& state, const Inotify& inotify);

    // Fails if the directory has been removed.
    Result<> take_in(std::span<const Inotify::Event> events);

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

    explicit LeaseWatch(const state::Directory& state) : state_(&state) {}

    void refresh(const std::string& name);
    Result<> refresh_all();

    const state::Directory* state_;
    std::map<std::string, Known> leases_;
    int leases_watch_ = -1;
    int timers_watch_ = -1;
    sys::Deadline news_due_ = sys::Deadline::max();
};

}  // namespace cleanstep::tracker
