#pragma once

#include <mutex>
#include <span>

#include "common/state/leftovers.h"
#include "plugins/proctrack_lockedcgroup/slurmstepd/step_lease.h"

namespace cleanstep::tracker {

// What the step has left behind, for the log and the history. Any thread may call it.
class StepAccount {
public:
    explicit StepAccount(StepLease& lease) : lease_(lease) {}

    // Of the members that a SIGKILL has met, those below a living task were not left behind.
    void add_members(std::span<const sys::Sighted> members);
    void add_escaped(std::span<const sys::Sighted> escaped);

    // When the wait for the step is over.
    void record_leftovers();

private:
    StepLease& lease_;
    std::mutex mutex_;
    bool has_members_ = false;
    state::Leftovers leftovers_;
};

}  // namespace cleanstep::tracker
