#pragma once

#include <map>

#include "common/state/silence.h"
#include "plugins/proctrack_lockedcgroup/slurmd/inotify.h"

namespace cleanstep::tracker {

// Finds each slurmstepd that does not answer slurmd. One that is stopped or deadlocked never hears that its
// job has ended, so its lease does not tell. slurmd lists its spool whenever it is about to call on the
// steps, and only for a moment after that are its connections looked at.
class SilenceWatch {
public:
    static Result<SilenceWatch> open(const state::Directory& state, const Inotify& inotify,
                                     const std::string& spool);

    Result<> take_in(std::span<const Inotify::Event> events);

    [[nodiscard]] sys::Deadline next_look() const { return next_look_; }

    // True if the record of silences has changed.
    Result<bool> look();

private:
    SilenceWatch(const state::Directory& state, const Inotify& inotify, std::string spool)
        : state_(&state), inotify_(&inotify), spool_(std::move(spool)) {}

    Result<> look_soon();
    Result<> await_listing();

    const state::Directory* state_;
    const Inotify* inotify_;
    std::string spool_;
    int watch_ = -1;
    sys::Deadline next_look_ = sys::Deadline::max();
    bool has_listed_ = false;
    std::map<ino_t, sys::Deadline> calls_;  // when each connection was first seen
    state::Silences saved_;
};

}  // namespace cleanstep::tracker
