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

History remember(History history, const Sighting& sighting, sys::Deadline now) {
    if (sighting.session_worked) history.session_worked = now;
    history.session_let_go =
        sighting.session_holds ? std::nullopt : std::optional(history.session_let_go.value_or(now));
    return history;
}

// A grace starts when the holders with a longer one are first missed. So one look that misses a process in
// the middle of a fork ends nothing.
Verdict judge(const History& history, const Sighting& sighting, const Graces& graces) {
    if (!history.session_let_go) {
        if (sighting.session_worked) return {HoldReason::working, std::nullopt};
        const auto ends = expiry(history.session_worked, graces.idle);
        return {HoldReason::idle,
                sighting.daemon_holds ? later(ends, expiry(history.exited, graces.daemon)) : ends};
    }
    return {HoldReason::daemon, expiry(*history.session_let_go, graces.daemon)};
}

sys::Deadline next_look(const Verdict& verdict, sys::Deadline now) {
    const sys::Deadline regular = now + look_interval;
    return verdict.ends && *verdict.ends > now ? std::min(regular, *verdict.ends) : regular;
}

}  // namespace cleanstep::holders
