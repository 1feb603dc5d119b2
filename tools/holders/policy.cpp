#include "tools/holders/policy.h"

#include <algorithm>

namespace cleanstep::holders {
namespace {

using namespace std::chrono_literals;
using state::HoldReason;

constexpr sys::Clock::duration look_interval = 1s;

std::optional<sys::Deadline> expiry(sys::Deadline start, std::chrono::seconds grace) {
    return grace == 0s ? std::nullopt : std::optional(start + grace);
}

std::optional<sys::Deadline> later(std::optional<sys::Deadline> one, std::optional<sys::Deadline> other) {
    return one && other ? std::optional(std::max(*one, *other)) : std::nullopt;
}

}  // namespace

Graces graces_from(const state::Settings& settings) {
    const bool in_doubt = !settings.problems.empty() && settings.script_idle_grace.source.is_default();
    return {in_doubt ? 0s : settings.script_idle_grace.value, settings.daemon_grace.value};
}

Past remember(Past past, const Holding& holding, sys::Deadline now) {
    if (holding.session_worked) past.session_worked = now;
    past.session_let_go =
        holding.session_holds ? std::nullopt : std::optional(past.session_let_go.value_or(now));
    return past;
}

// A grace starts when the holders with a longer one are first missed. So one look that misses a process in
// the middle of a fork ends nothing.
Wait judge(const Past& past, const Holding& holding, const Graces& graces) {
    if (!past.session_let_go) {
        if (holding.session_worked) return {HoldReason::working, std::nullopt};
        const auto ends = expiry(past.session_worked, graces.idle);
        return {HoldReason::idle,
                holding.daemon_holds ? later(ends, expiry(past.exited, graces.daemon)) : ends};
    }
    return {HoldReason::daemon, expiry(*past.session_let_go, graces.daemon)};
}

sys::Deadline next_look(const Wait& wait, sys::Deadline now) {
    const sys::Deadline regular = now + look_interval;
    return wait.ends && *wait.ends > now ? std::min(regular, *wait.ends) : regular;
}

}  // namespace cleanstep::holders
