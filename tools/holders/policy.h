#pragma once

#include <chrono>
#include <optional>

#include "common/state/held_script.h"
#include "common/state/settings.h"
#include "common/sys/clock.h"

// How long Slurm should go on waiting for the output of a script that has exited. Pure.
namespace cleanstep::holders {

// Zero is for ever.
struct Graces {
    std::chrono::seconds idle;
    std::chrono::seconds daemon;
};

// Ends no wait for an idle holder on the strength of a default that a broken file may have meant to change.
Graces graces_from(const state::Settings& settings);

// One look at who holds the output. With neither, someone does who cannot be seen.
struct Holding {
    bool session_holds = false;  // a process in the script's session
    bool daemon_holds = false;
    bool session_worked = false;  // since the last look
};

// What earlier looks have shown. Each starts as the time of the script's exit.
struct Past {
    sys::Deadline exited;
    sys::Deadline session_worked = exited;
    // The first look that missed its holders; nothing while they are seen.
    std::optional<sys::Deadline> session_let_go = exited;
};

struct Wait {
    state::HoldReason reason;
    std::optional<sys::Deadline> ends;  // if nothing changes

    [[nodiscard]] bool is_due(sys::Deadline now) const { return ends && *ends <= now; }

    bool operator==(const Wait&) const = default;
};

Past remember(Past past, const Holding& holding, sys::Deadline now);

// `past` already includes the holding.
Wait judge(const Past& past, const Holding& holding, const Graces& graces);

// Looks are regular, and one falls on the end of the wait.
sys::Deadline next_look(const Wait& wait, sys::Deadline now);

}  // namespace cleanstep::holders
