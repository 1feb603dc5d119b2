#include "tools/cleanstep/sweep/incidents.h"

#include <array>

#include "tools/cleanstep/diagnose/summary.h"

namespace cleanstep::sweep {
namespace {

using state::Trouble;

// The drain waits for the first diagnosis, and other steps wait for the second.
constexpr Duration first_patience = std::chrono::seconds(1);
constexpr Duration second_patience = std::chrono::seconds(6);
constexpr Duration time_for_slow = std::chrono::milliseconds(300);

state::Incident& open_incident(Pass& pass, const state::Lease& lease) {
    state::Incident& incident = pass.ledger.incidents.emplace_back();
    incident.node = pass.options.node;
    incident.lease = lease;
    incident.opened_ms = now_ms();
    // One that replaces a slow record must not take its name.
    for (const state::Incident& other : pass.ledger.incidents) {
        if (&other != &incident && other.id() == incident.id()) ++incident.opened_ms;
    }
    return incident;
}

state::Event beginning_of_phase(const state::Lease& lease) {
    constexpr std::array words{"the step began to start", "the step began to run", "SIGKILL was sent",
                               "the tasks were gone"};
    const auto age =
        std::chrono::duration_cast<std::chrono::milliseconds>(sys::Clock::now() - lease.phase_began);
    return {std::max<int64_t>(now_ms() - age.count(), 0), words.at(static_cast<size_t>(lease.phase))};
}

void diagnose_into(const Pass& pass, state::Incident& incident, std::span<const pid_t> pids,
                   Duration patience) {
    const auto examined = examine(pids, sys::from_now(patience));
    if (!examined) pass.ledger.error(examined.error().message);
    const auto diagnoses = examined.value_or(std::vector<diagnose::Diagnosis>{});
    if (diagnoses.empty() && !incident.processes.empty()) return;
    incident.summary = diagnose::summarize(diagnoses);
    incident.processes = diagnoses;
}

void forget(state::Incident& slow) {
    slow.cleared_ms = slow.closed_ms = now_ms();
}

// " (pid 4711); its stack: sleep [libc.so.6] < slurm_spank_exit [stage.so] < ...".
std::string whereabouts(const diagnose::Diagnosis& process) {
    constexpr size_t logged_frames = 12;
    std::string words = sys::format(" (pid {})", process.pid);
    const std::vector<std::string>& stack = process.threads.front().user_stack;
    for (size_t at = 0; at < std::min(stack.size(), logged_frames); ++at)
        words += (at == 0 ? "; its stack: " : " < ") + sys::printable(stack[at]);
    return words;
}

Duration time_to_next_look(Pass& pass, const state::Incident& incident) {
    const Duration timeout = pass.controller.policy().unkillable_timeout;
    const Duration usual = std::max<Duration>(timeout / 2, std::chrono::seconds(1));
    const Duration age = std::chrono::milliseconds(now_ms() - incident.opened_ms);
    if (concerns_node(incident.trouble) && age > 2 * timeout)
        return state::jittered(std::min<Duration>(age, std::chrono::minutes(15)));
    if (incident.standstill.wait.empty()) return usual;
    const Duration left = timeout - std::chrono::milliseconds(now_ms() - incident.standstill.since_ms);
    return left > Duration::zero() ? std::min(usual, left) : usual;
}

}  // namespace

state::Incident& record_abandoned(Pass& pass, const state::Lease& lease) {
    state::Incident& incident = open_incident(pass, lease);
    incident.trouble = Trouble::abandoned;
    incident.summary = "slurmstepd died";
    ++pass.ledger.counters.abandoned_steps;
    pass.ledger.note(incident, sys::format("its slurmstepd, process {}, has died", lease.manager));
    return incident;
}

state::Incident& record_stuck(Pass& pass, const state::Lease& lease, state::Incident* earlier,
                              Trouble trouble, std::span<const pid_t> pids) {
    if (earlier != nullptr && earlier->trouble == Trouble::slow) forget(*std::exchange(earlier, nullptr));
    state::Incident& incident = earlier != nullptr ? *earlier : open_incident(pass, lease);
    if (earlier == nullptr) incident.timeline.push_back(beginning_of_phase(lease));
    incident.trouble = trouble;
    ++pass.ledger.counters.stuck_steps;
    pass.has_news = true;

    // The survey that comes first gets half of the time.
    const sys::Deadline half_time = sys::from_now(first_patience / 2);
    diagnose_into(pass, incident, pids, first_patience);
    if (sys::has_passed(half_time)) pass.hurried.push_back({&incident, {pids.begin(), pids.end()}});
    const std::string what =
        trouble == Trouble::unkillable
            ? sys::counted(std::max<size_t>(pids.size(), 1), "process") + " would not end"
            : "its job has ended, and slurmstepd is blocked";
    pass.ledger.note(incident, sys::format("{}: {}", what, incident.summary));
    return incident;
}

state::Incident& record_stuck_containers(Pass& pass, const state::ContainerRecord& record,
                                         const ContainerOutcome& outcome) {
    state::Lease stand_in;
    stand_in.job = record.job;
    stand_in.step = state::containers_step;
    stand_in.user = record.user;
    stand_in.boot_id = pass.boot.id;
    state::Incident& incident = open_incident(pass, stand_in);
    incident.trouble = Trouble::containers;
    incident.timeline.push_back({record.ended_ms, "the job ended"});
    incident.summary = outcome.obstacle;
    pass.has_news = true;
    if (!outcome.processes.empty()) diagnose_into(pass, incident, outcome.processes, first_patience);
    if (incident.summary.empty()) incident.summary = "a process of a container will not end";
    pass.ledger.note(incident,
                     sys::format("its containers may still run: {}{}", incident.summary,
                                 outcome.details.empty() ? "" : sys::format(" ({})", outcome.details)));
    return incident;
}

state::Incident& record_slow(Pass& pass, const state::Lease& lease) {
    state::Incident& incident = open_incident(pass, lease);
    incident.trouble = Trouble::slow;
    incident.timeline.push_back(beginning_of_phase(lease));
    return incident;
}

state::Incident& record_slow(Pass& pass, const state::ScriptRun& script) {
    state::Lease stand_in;
    stand_in.job = script.job;
    stand_in.step = name_of(script.kind);
    stand_in.boot_id = pass.boot.id;
    state::Incident& incident = open_incident(pass, stand_in);
    incident.trouble = Trouble::slow;
    incident.script = script;
    incident.timeline.push_back({script.started_ms, sys::format("the {} began", name_of(script.kind))});
    return incident;
}

void update_diagnosis(Pass& pass, state::Incident& incident, std::span<const diagnose::Diagnosis> processes) {
    if (processes.empty()) return;
    const bool is_news = incident.processes.empty() || incident.cause() != cause_of(processes);
    incident.summary = diagnose::summarize_slow(processes);
    incident.processes.assign(processes.begin(), processes.end());
    if (!is_news) return;
    const int64_t seconds = (now_ms() - incident.timeline.front().time_ms) / std::milli::den;
    pass.ledger.note(
        incident, sys::format("after {} s, {}{}", seconds, incident.summary, whereabouts(processes.front())));
}

state::Incident& promote(Pass& pass, state::Incident& slow, Trouble trouble) {
    state::Incident& incident = open_incident(pass, slow.lease);
    const int64_t opened_ms = incident.opened_ms;
    incident = slow;
    incident.opened_ms = opened_ms;
    incident.trouble = trouble;
    forget(slow);
    pass.has_news = true;
    return incident;
}

Duration measure_standstill(state::Incident& incident, pid_t thread, const std::string& wait,
                            uint64_t allowed_wakeups, int64_t start_ms) {
    state::Standstill& known = incident.standstill;
    const state::Standstill now{sys::format("{} {}", thread, sys::printable(wait)), count_wakeups(thread),
                                start_ms, now_ms()};
    const bool is_same = now.wait == known.wait && now.wakeups - known.wakeups <= allowed_wakeups;
    known = {now.wait, now.wakeups, is_same ? known.since_ms : now.since_ms, now.seen_ms};
    return std::chrono::milliseconds(is_same ? known.seen_ms - known.since_ms : 0);
}

bool is_look_due(Pass& pass, const state::Incident* slow) {
    const std::chrono::milliseconds wait(slow != nullptr ? slow->next_look_ms - now_ms() : 0);
    // A longer wait means that the clock was set back.
    const bool is_early = wait.count() > 0 && wait <= pass.controller.policy().unkillable_timeout;
    if (!is_early && pass.spent_on_slow < time_for_slow) return true;
    pass.follow_up.again_within(is_early ? wait : time_for_slow);
    return false;
}

Result<std::vector<diagnose::Diagnosis>> look_at(Pass& pass, std::span<const pid_t> pids) {
    const sys::Deadline start = sys::Clock::now();
    auto processes = examine_slow(pids, start + 2 * first_patience);
    pass.spent_on_slow += sys::Clock::now() - start;
    return processes;
}

void plan_next_look(Pass& pass, state::Incident& incident, Duration at_most) {
    const Duration wait = std::min(time_to_next_look(pass, incident), at_most);
    incident.next_look_ms = now_ms() + wait / std::chrono::milliseconds(1);
    pass.follow_up.again_within(wait);
}

void finish_diagnoses(const Pass& pass) {
    for (const Hurried& hurried : pass.hurried) {
        state::Incident& incident = *hurried.incident;
        const std::string first = incident.summary;
        const Duration share = second_patience / static_cast<int>(pass.hurried.size());
        diagnose_into(pass, incident, hurried.pids, std::max(share, first_patience));
        if (incident.summary != first) pass.ledger.note(incident, "examined again: " + incident.summary);
    }
}

void clear_incident(Pass& pass, state::Incident& incident, const std::string& how) {
    if (incident.trouble == Trouble::slow) return forget(incident);
    incident.cleared_ms = now_ms();
    pass.ledger.note(incident, how);
    if (incident.trouble == Trouble::abandoned) {
        incident.closed_ms = incident.cleared_ms;
        incident.outcome = "cleaned up";
    } else {
        pass.has_news = true;
    }
}

}  // namespace cleanstep::sweep
