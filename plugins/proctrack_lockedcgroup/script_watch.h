#pragma once

#include <map>

#include "common/state/open_script.h"

namespace cleanstep::tracker {

// Follows the node's prologs and epilogs, to say when one has become slow, has ended after that, or has
// failed.
class ScriptWatch {
public:
    static Result<ScriptWatch> open(const state::Directory& state);

    // Readable when there are changes to take in.
    [[nodiscard]] int fd() const { return inotify_.get(); }
    Result<> take_in_changes();

    // Deadline::max() if no script needs one.
    [[nodiscard]] sys::Deadline next_sweep() const;

    // A sweep is starting, and looks after those that are due.
    void hand_over();

private:
    ScriptWatch(const state::Directory& state, sys::Fd inotify)
        : state_(&state), inotify_(std::move(inotify)) {}

    Result<> refresh();

    const state::Directory* state_;
    sys::Fd inotify_;
    std::map<std::string, sys::Deadline> due_;  // Deadline::max() once it is handed over
    bool has_news_ = false;
};

}  // namespace cleanstep::tracker
