#pragma once

#include <string>

#include "common/state/directory.h"

namespace cleanstep::simulation {

struct Outcome {
    std::string violation;  // empty if there was none
    std::string story;      // only if asked for
    bool was_returned = false;
    bool had_to_return = false;
    bool kept_admins_drain = false;
};

// One seeded history of a node: hangs, admins, timers, reboots, scripts, checks and sweeps. The sweeps only
// lock the folder.
Outcome play(uint64_t seed, const state::Directory& folder, bool tells_story);

}  // namespace cleanstep::simulation
