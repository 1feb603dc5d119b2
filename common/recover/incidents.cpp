#include "common/recover/incidents.h"

#include <array>
#include <nlohmann/json.hpp>

#include "common/diagnose/json.h"
#include "common/diagnose/summary.h"

namespace cleanstep::recover {
namespace {

using state::Trouble;

// The drain waits for the first diagnosis, and other steps wait for the second.
constexpr Duration first_patience = std::chrono::seconds(1);
constexpr Duration second_patience = std::chrono::seconds(6);

state::Incident& open_incident(Pass& pass, const state::Lease& lease) {
    state::Incident& incident = pass.ledger.incidents.emplace_back();
    incident.node = pass.options.node;
    incident.lease = lease;
    incident.opened_ms = now_ms();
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
    if (diagnoses.empty() && !incident.diagnosis.empty()) return;
    incident.summary = diagnose::summarize(diagnoses);
    incident.diagnosis = nlohmann::json(diagnoses).dump();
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

void finish_diagnoses(const Pass& pass) {
    for (const Hurried& hurried : pass.hurried) {
        state::Incident& incident = *hurried.incident;
        const std::string first = incident.summary;
        const Duration share = second_patience / static_cast<int>(pass.hurried.size());
        diagnose_into(pass, incident, hurried.pids, std::max(share, first_patience));
        if (incident.summary != first) pass.ledger.note(incident, "on a closer look: " + incident.summary);
    }
}

void clear_incident(Pass& pass, state::Incident& incident, const std::string& how) {
    incident.cleared_ms = now_ms();
    pass.ledger.note(incident, how);
    if (incident.trouble == Trouble::abandoned) {
        incident.closed_ms = incident.cleared_ms;
        incident.outcome = "cleaned up";
    } else {
        pass.has_news = true;
    }
}

}  // namespace cleanstep::recover
