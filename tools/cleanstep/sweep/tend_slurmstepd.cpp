#include "tools/cleanstep/sweep/tend_slurmstepd.h"

#include <algorithm>
#include <csignal>

#include "tools/cleanstep/sweep/incidents.h"

namespace cleanstep::sweep {
namespace {

using namespace std::chrono_literals;
using diagnose::Cause;
using state::Trouble;

constexpr const char* late_end = "a step ended too slowly";

// Reading its stack wakes a thread a few times.
constexpr uint64_t wakeups_by_a_look = 8;

// The other steps of a stuck job wait for that one, and Slurm's timer fires for them too.
bool is_job_explained(const Pass& pass, uint32_t job) {
    return std::ranges::any_of(pass.ledger.incidents, [&](const state::Incident& incident) {
        return incident.lease.job == job && !incident.script && concerns_node(incident.trouble);
    });
}

bool cannot_go_on(Cause cause) {
    return cause == Cause::stopped || cause == Cause::traced || cause == Cause::deadlock;
}

class Slurmstepd {
public:
    Slurmstepd(Pass& pass, const state::Lease& lease, state::Incident* incident)
        : pass_(pass), lease_(lease), incident_(incident != nullptr ? incident : &record_slow(pass, lease)) {}

    Result<> tend() {
        const auto processes = TRY(look_at(pass_, {&lease_.manager, 1}));
        const Cause cause = cause_of(processes);
        // That a slurmstepd is on its way again must not replace what had held it.
        if (incident_->trouble == Trouble::slow || (cause >= Cause::traced && cause < Cause::slurm))
            update_diagnosis(pass_, *incident_, processes);
        const bool is_beyond_hope = has_stayed_deadlocked(processes);

        const auto kill_time = time_to_kill_unanswered(pass_, lease_);
        const bool are_tasks_due = kill_time && sys::has_passed(*kill_time);
        const bool needs_help = cannot_go_on(cause) || are_tasks_due;
        const Result<bool> has_job_ended =
            needs_help ? pass_.controller.has_job_ended(lease_.job) : Result<bool>(false);
        const bool is_cause_of_drain =
            pass_.has_timer_fired(lease_) && (cause < Cause::slurm || !is_job_explained(pass_, lease_.job));
        if (incident_->trouble == Trouble::slow && (has_job_ended.value_or(false) || is_cause_of_drain)) {
            incident_ = &promote(pass_, *incident_, Trouble::stalled_manager);
            if (incident_->summary.empty()) incident_->summary = late_end;
            note(is_cause_of_drain ? "UnkillableStepTimeout has passed" : "its job has ended");
        }
        if (incident_->trouble == Trouble::stalled_manager) pass_.report_stuck(*incident_);
        if (incident_->trouble != Trouble::slow) pass_.follow_up.watch.push_back(lease_.manager);
        plan_next_look(pass_, *incident_);

        if (!has_job_ended) return Failure(has_job_ended.error());
        if (!*has_job_ended) {
            if (kill_time && needs_help) pass_.follow_up.again_within(state::jittered(job_poll));
            return {};
        }
        if (cause == Cause::stopped) return signal(SIGCONT, "slurmstepd was stopped, and has been continued");
        if (are_tasks_due) TRY(kill_its_tasks());
        if (is_beyond_hope) return signal(SIGKILL, "slurmstepd has stayed deadlocked, and has been killed");
        return {};
    }

private:
    void note(const std::string& text) { pass_.ledger.note(*incident_, text); }

    bool has_stayed_deadlocked(std::span<const diagnose::Diagnosis> processes) {
        if (cause_of(processes) != Cause::deadlock) {
            incident_->standstill = {};
            return false;
        }
        return measure_standstill(*incident_, lease_.manager, incident_->summary, wakeups_by_a_look,
                                  now_ms()) >= pass_.controller.policy().unkillable_timeout;
    }

    Result<> signal(int number, const std::string& account) {
        if (pass_.ledger.is_dry_run()) {
            note(sys::format("would send slurmstepd signal {}", number));
            return {};
        }
        TRY(signal_manager(lease_, number));
        note(account);
        return {};
    }

    Result<> kill_its_tasks() {
        const std::vector<pid_t> pids = TRY(find_remains(lease_)).pids;
        if (keep_dying(pids).size() == pids.size()) return {};
        if (!pass_.ledger.is_dry_run()) TRY(kill_tasks(lease_));
        note(sys::format("slurmstepd does not answer slurmd: {} its {}",
                         pass_.ledger.is_dry_run() ? "would kill" : "killed",
                         sys::counted(pids.size(), "process")));
        return {};
    }

    Pass& pass_;
    const state::Lease& lease_;
    state::Incident* incident_;
};

}  // namespace

std::optional<sys::Deadline> time_to_kill_unanswered(Pass& pass, const state::Lease& lease) {
    const auto silence = pass.silences.find(lease.manager);
    if (lease.phase != state::Phase::running || silence == pass.silences.end()) return std::nullopt;
    const Duration kill_wait = pass.controller.policy().kill_wait;
    // After SIGTERM a healthy slurmstepd may keep slurmd waiting for that long, and then sends SIGKILL
    // itself. The warden sees a call a second after it was made.
    return has_been_signalled(lease) ? lease.phase_began + kill_wait + 1s : silence->second + kill_wait - 1s;
}

Result<> tend_slurmstepd(Pass& pass, const state::Lease& lease, state::Incident* incident) {
    const bool is_only_slow = (incident == nullptr || incident->trouble == Trouble::slow) &&
                              !pass.has_timer_fired(lease) && !pass.silences.contains(lease.manager);
    if (is_only_slow && !is_look_due(pass, incident)) return {};
    return Slurmstepd(pass, lease, incident).tend();
}

void record_late_end(Pass& pass, const state::Lease& lease, state::Incident* slow) {
    if (is_job_explained(pass, lease.job)) return;
    state::Incident& incident =
        promote(pass, slow != nullptr ? *slow : record_slow(pass, lease), Trouble::stalled_manager);
    if (incident.summary.empty()) incident.summary = late_end;
    clear_incident(pass, incident, "UnkillableStepTimeout passed, and the step ended just after");
}

}  // namespace cleanstep::sweep
