#pragma once

#include <set>
#include <span>

#include "common/state/directory.h"
#include "plugins/proctrack_lockedcgroup/slurmd/inotify.h"

namespace cleanstep::tracker {

// Follows the jobs that have called Docker, to say when one has ended. While there are any, it has slurmd
// call the epilog hook, which it otherwise skips at a site with no epilog.
class ContainerWatch {
public:
    static Result<ContainerWatch> open(const state::Directory& state, const Inotify& inotify);

    Result<> take_in(std::span<const Inotify::Event> events);

    // Up to 23.02 a reconfigure undoes the request, and tells no plugin. Yields when to call again.
    [[nodiscard]] sys::Deadline ask_for_epilog_hook() const;

    // Deadline::max() if no job needs one.
    [[nodiscard]] sys::Deadline next_sweep() const { return due_; }

    // A sweep is starting, and asks for the next itself.
    void hand_over() { due_ = sys::Deadline::max(); }

private:
    ContainerWatch(const state::Directory& state, int watch) : state_(&state), watch_(watch) {}

    Result<> refresh();

    const state::Directory* state_;
    int watch_;
    std::set<std::string> known_;
    sys::Deadline due_ = sys::Deadline::max();
};

}  // namespace cleanstep::tracker
