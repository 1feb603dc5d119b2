// Whether the tracker can hold and end what the other settings give it.
#include "common/rules/rules.h"

namespace cleanstep::rules {
namespace {

Objections change_tracker(const Facts& facts, std::string problem) {
    return {object_to(facts.slurm.get("ProctrackType"), std::move(problem), use_our_tracker)};
}

std::string flag_and_place(const Facts& facts) {
    return sys::format("PrologFlags={} ({})", containing_flag(facts),
                       facts.slurm.get("PrologFlags").place.describe());
}

}  // namespace

Objections x11_tracker(const Facts& facts) {
    if (tracker_of(facts) != Tracker::escapable || containing_flag(facts) != "X11") return {};
    return change_tracker(facts, flag_and_place(facts) +
                                     " needs a cgroup tracker. This one cannot contain the extern step, so "
                                     "processes that join it outlive the job.");
}

Objections contain_tracker(const Facts& facts) {
    const std::string_view flag = containing_flag(facts);
    if (tracker_of(facts) != Tracker::escapable || flag.empty() || flag == "X11") return {};
    return change_tracker(facts, flag_and_place(facts) +
                                     " needs a cgroup tracker. This one cannot contain the extern step, so "
                                     "adopted logins and other processes that join it outlive the job.");
}

Objections weak_tracker(const Facts& facts) {
    if (tracker_of(facts) != Tracker::escapable || !containing_flag(facts).empty()) return {};
    return change_tracker(facts, "A process that daemonises escapes this tracker and outlives its job.");
}

Objections slurmd_user(const Facts& facts) {
    const Setting user = facts.slurm.get("SlurmdUser");
    if (!tracks_with_cgroups(facts) || user.value.empty() || user.value == "root" || user.value == "0")
        return {};
    return {object_to(user, "Only root can make the tracker's cgroups, so no step will start.",
                      "Write SlurmdUser=root.")};
}

Objections unkillable_timeout(const Facts& facts) {
    constexpr unsigned usual_message_timeout = 10, usual_timeout = 60;
    const unsigned needed = 5 * facts.slurm.number("MessageTimeout").value_or(usual_message_timeout);
    const unsigned if_unset = facts.dialect.unkillable_timeout_follows_messages ? needed : usual_timeout;
    if (facts.slurm.number("UnkillableStepTimeout").value_or(if_unset) >= needed) return {};
    return {
        object_to(facts.slurm.get("UnkillableStepTimeout"),
                  "This is under five times MessageTimeout, so a step that only waits for a slow peer can "
                  "drain the node with \"Kill task failed\".",
                  sys::format("Write UnkillableStepTimeout={}.", needed))};
}

}  // namespace cleanstep::rules
