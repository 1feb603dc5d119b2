#pragma once

#include <map>

#include "common/state/open_script.h"
#include "plugins/proctrack_lockedcgroup/slurmd/inotify.h"

namespace cleanstep::tracker {

// Follows the node's prologs and epilogs, to say when one has become slow, has ended after that, or has
// failed.
class ScriptWatch {
public:
    static Result<ScriptWatch> open(const state::Directory& state, const Inotify& inotify);

    Result<> take_in(std::span<const Inotify::Event> events);

    // Deadline::max() if no script needs one.
    [[nodiscard]] sys::Deadline next_sweep() const;

    // A sweep is starting, and looks after those that are due.
    void hand_over();

private:
    ScriptWatch(const state::Directory& state, int watch) : state_(&state), watch_(watch) {}

    Result<> refresh();

    const state::Directory* state_;
    int watch_;
    std::map<std::string, sys::Deadline> due_;  // Deadline::max() once it is handed over
    bool has_news_ = false;
};

}  // namespace cleanstep::tracker
