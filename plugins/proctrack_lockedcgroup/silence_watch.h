#pragma once

#include <map>

#include "common/state/silence.h"

namespace cleanstep::tracker {

// Finds each slurmstepd that does not answer slurmd. One that is stopped or deadlocked never hears that its
// job has ended, so its lease does not tell. slurmd lists its spool whenever it is about to call on the
// steps, and only for a moment after that are its connections looked at.
class SilenceWatch {
public:
    static Result<SilenceWatch> open(const state::Directory& state, const std::string& spool);

    [[nodiscard]] int fd() const { return inotify_.get(); }
    Result<> take_in_changes();

    [[nodiscard]] sys::Deadline next_look() const { return next_look_; }

    // True if the record of silences has changed.
    Result<bool> look();

private:
    SilenceWatch(const state::Directory& state, std::string spool, sys::Fd inotify)
        : state_(&state), spool_(std::move(spool)), inotify_(std::move(inotify)) {}

    Result<> await_listing();

    const state::Directory* state_;
    std::string spool_;
    sys::Fd inotify_;
    sys::Deadline next_look_ = sys::Deadline::max();
    bool has_listed_ = false;
    std::map<ino_t, sys::Deadline> calls_;  // when each connection was first seen
    state::Silences saved_;
};

}  // namespace cleanstep::tracker
