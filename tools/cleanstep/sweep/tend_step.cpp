#include "tools/cleanstep/sweep/tend_step.h"

#include <algorithm>

#include "common/mounts/dead_mounts.h"
#include "tools/cleanstep/sweep/incidents.h"
#include "tools/cleanstep/sweep/tend_slurmstepd.h"

namespace cleanstep::sweep {
namespace {

using namespace std::chrono_literals;
using state::Phase;
using state::Trouble;

bool is_stuck(const state::Incident* incident) {
    return incident != nullptr && calls_for_drain(incident->trouble);
}

bool has_trouble(const state::Incident* incident, Trouble trouble) {
    return incident != nullptr && incident->trouble == trouble;
}

bool has_come(std::optional<sys::Deadline> time) {
    return time && sys::has_passed(*time);
}

// Tasks are free to outlive SIGTERM.
bool is_late(const state::Lease& lease) {
    return lease.phase != Phase::running && has_come(attention_time(lease));
}

class Step {
public:
    Step(Pass& pass, const FoundStep& found)
        : pass_(pass),
          ledger_(pass.ledger),
          lease_(found.lease),
          incident_(found.incident),
          has_timer_fired_(pass.has_timer_fired(lease_)) {
        if (incident_ == nullptr) return;
        // In a job's own pid namespace, only the lock on a lease tells slurmstepd's pid.
        const pid_t manager = lease_.manager != 0 ? lease_.manager : incident_->lease.manager;
        incident_->lease = lease_;
        incident_->lease.manager = manager;
    }

    Result<> tend_held() {
        // slurmstepd may still have a drain to send, even if the tasks have gone meanwhile.
        if ((incident_ != nullptr && incident_->trouble != Trouble::slow) || has_timer_fired_)
            raise(Stage::unsettled);
        const auto kill_time = time_to_kill_unanswered(pass_, lease_);
        if (has_been_signalled(lease_) || kill_time) end_fuse_deadlocks();
        if (lease_.phase == Phase::killing && is_overdue()) {
            if (const Remains remains = TRY(find_remains(lease_)); remains.any()) {
                return report_stuck(Trouble::unkillable, remains.pids);
            }
        }
        // Slurm holds SIGKILL back while a task dumps core.
        if (lease_.phase == Phase::running && is_overdue()) {
            const std::vector<pid_t> dumping = keep_dumping_core(TRY(find_remains(lease_)).pids);
            if (!dumping.empty()) return report_stuck(Trouble::unkillable, dumping);
        }
        if (kill_time && sys::has_passed(*kill_time + pass_.controller.policy().unkillable_timeout)) {
            const std::vector<pid_t> dying = keep_dying(TRY(find_remains(lease_)).pids);
            if (!dying.empty()) return report_stuck(Trouble::unkillable, dying);
        }
        if (kill_time && !has_come(kill_time)) pass_.follow_up.again_by(*kill_time);
        return tend_manager(has_come(kill_time));
    }

    Result<> tend_free() {
        const bool is_abandoned = lease_.phase < Phase::killing;
        if (is_abandoned && !TRY(has_abandoned_run_ended())) return {};
        const std::vector<mounts::FuseConnection> connections = mounts::list_fuse_connections(lease_.user);
        Remains remains = TRY(find_remains(lease_));
        if (ledger_.is_dry_run()) {
            say(sys::format("would kill {} and remove the step's cgroups",
                            sys::counted(remains.pids.size(), "process")));
        } else if (remains.any()) {
            const state::Leftovers leftovers =
                is_abandoned ? survey_leftovers(remains.pids) : state::Leftovers{};
            lease_ =
                TRY(kill_remains(ledger_.directory(), lease_, pass_.controller.policy().unkillable_timeout));
            if (is_abandoned)
                say("its job has ended: killed " + sys::counted(remains.pids.size(), "process"));
            if (leftovers.count() != 0)
                remember(state::Deed::leftovers, leftovers.describe(), leftovers.count(), leftovers.kib());
            // Those that can die do so at once, and those that were stuck together come free together.
            TRY(await_exits(remains.pids, sys::from_now(is_stuck(incident_) ? 50ms : 500ms)));
            end_fuse_deadlocks();
            remains = TRY(find_remains(lease_));
        }
        if (remains.any()) return await_survivors(remains.pids);
        if (ledger_.is_dry_run()) return tend_removed();
        // A mount that stays does not keep the node out.
        const auto detached = mounts::detach_dead_mounts(ledger_.directory(), lease_, connections);
        if (!detached) say("cannot detach dead mounts: " + detached.error().message);
        for (const auto& [words, is_done] : detached.value_or(std::vector<mounts::Unmount>{})) {
            say(words);
            if (is_done) remember(state::Deed::mount_detached, words);
        }
        TRY(remove_remains(ledger_.directory(), lease_));
        if (incident_ == nullptr) say("removed the cgroups that its slurmstepd left");
        return tend_removed();
    }

    Result<> tend_removed() {
        if (incident_ == nullptr && !has_timer_fired_) return {};
        // slurmstepd gives up on its output in the end, but cannot exit while a thread is stuck on it.
        if (is_manager_blocked()) return report_stuck(Trouble::blocked_manager, {manager()});
        // A new run of the job may have taken over the cgroup, survivors and all.
        const std::vector<pid_t> dying = keep_dying(TRY(find_remains(lease_)).pids);
        if (is_stuck(incident_) && !dying.empty()) return report_stuck(Trouble::unkillable, dying);
        // Up to 25.05 Slurm's timer removes the step, whatever slurmstepd's first thread is doing.
        const bool is_examined = is_stuck(incident_) || has_trouble(incident_, Trouble::abandoned);
        if (!is_examined && find_manager_state(lease_) != ManagerState::gone) {
            watch({lease_.manager});
            return tend_slurmstepd(pass_, lease_, incident_);
        }
        if (has_timer_fired_ && (incident_ == nullptr || incident_->trouble == Trouble::slow))
            record_late_end(pass_, lease_, incident_);
        if (incident_ != nullptr)
            clear_incident(pass_, *incident_, "its processes are gone and its cgroups are removed");
        return {};
    }

private:
    [[nodiscard]] pid_t manager() const {
        return incident_ != nullptr ? incident_->lease.manager : lease_.manager;
    }

    [[nodiscard]] bool is_manager_blocked() const {
        return std::ranges::count(pass_.blocked_managers, manager()) != 0;
    }

    // A slow start or teardown is healthy, and costs the controller nothing.
    Result<> tend_manager(bool are_tasks_due) {
        const bool is_known_to_be_late = is_stuck(incident_) || has_timer_fired_;
        if (is_manager_blocked() &&
            (is_known_to_be_late || TRY(pass_.controller.has_job_ended(lease_.job)))) {
            pass_.follow_up.again_within(std::max<Duration>(timeout_of(lease_) / 2, 1s));
            if (are_tasks_due && !ledger_.is_dry_run()) TRY(kill_tasks(lease_));
            return report_stuck(Trouble::blocked_manager, {lease_.manager});
        }
        const bool is_stopped =
            pass_.silences.contains(lease_.manager) && find_manager_state(lease_) == ManagerState::stopped;
        const bool is_stalled = has_trouble(incident_, Trouble::stalled_manager);
        if (is_known_to_be_late || is_late(lease_) || are_tasks_due || is_stopped || is_stalled) {
            return tend_slurmstepd(pass_, lease_, incident_);
        }
        if (has_trouble(incident_, Trouble::slow)) clear_incident(pass_, *incident_, "");
        return {};
    }

    // A failure here must not keep the step from being reported.
    void end_fuse_deadlocks() {
        if (ledger_.is_dry_run()) return;
        auto found = abort_own_connections(lease_);
        if (!found) {
            pass_.follow_up.retry = true;
            return ledger_.error("cannot look for FUSE deadlocks: " + found.error().message);
        }
        for (const std::string& connection : found->aborted) {
            const std::string words =
                sys::format("aborted {}, on which its own processes were deadlocked", connection);
            say(words);
            remember(state::Deed::mount_aborted, words);
        }
        unproved_connections_ = std::move(found->unproved);
        if (found->aborted.empty()) return;
        std::ignore =
            await_exits(keep_dying(find_remains(lease_).value_or(Remains{}).pids), sys::from_now(500ms));
    }

    void remember(state::Deed deed, const std::string& text, uint64_t count = 1, uint64_t kib = 0) {
        pass_.done.push_back({deed, lease_.job, lease_.step, lease_.user, text, count, kib});
    }

    void say(const std::string& text) {
        if (incident_ != nullptr) return ledger_.note(*incident_, text);
        ledger_.info(sys::format("step {}: {}", sys::printable(lease_.shown_id()), text));
    }

    void raise(Stage stage) { pass_.stage = std::max(pass_.stage, stage); }

    // Asks for a sweep at the time that it will be.
    bool is_overdue() {
        const std::optional<sys::Deadline> time = attention_time(lease_);
        if (is_stuck(incident_) || has_timer_fired_ || has_come(time)) return true;
        if (time) pass_.follow_up.again_by(*time);
        return false;
    }

    // From 26.05 each run of a requeued job has a cgroup of its own.
    [[nodiscard]] bool has_later_run() const {
        return std::ranges::any_of(pass_.leases, [&](const state::Lease& other) {
            return other.job == lease_.job && other.manager_start_ticks > lease_.manager_start_ticks &&
                   other.cgroup.parent().directory != lease_.cgroup.parent().directory;
        });
    }

    Result<bool> has_abandoned_run_ended() {
        if (has_trouble(incident_, Trouble::slow))
            clear_incident(pass_, *std::exchange(incident_, nullptr), "");
        if (incident_ == nullptr) incident_ = &record_abandoned(pass_, lease_);
        if (has_later_run() || TRY(pass_.controller.has_job_ended(lease_.job))) return true;
        say("its job is still running, so nothing is killed yet");
        pass_.follow_up.again_within(state::jittered(job_poll));
        return false;
    }

    Result<> await_survivors(const std::vector<pid_t>& survivors) {
        if (lease_.phase >= Phase::killing && is_overdue())
            return report_stuck(Trouble::unkillable, survivors);
        watch(survivors);
        pass_.follow_up.again_within(job_poll);
        return {};
    }

    Result<> report_stuck(Trouble trouble, const std::vector<pid_t>& pids) {
        if (!is_stuck(incident_)) {
            incident_ = &record_stuck(pass_, lease_, incident_, trouble, pids);
            for (const std::string& advice : unproved_connections_) say(advice);
        }
        pass_.report_stuck(*incident_);
        watch(pids);
        return {};
    }

    // Nothing changes until all have exited, so one is enough. A process of another pid namespace has no pid
    // here.
    void watch(const std::vector<pid_t>& pids) {
        if (pids.empty()) return pass_.follow_up.again_within(state::jittered(job_poll));
        pass_.follow_up.watch.push_back(pids.front());
    }

    Pass& pass_;
    Ledger& ledger_;
    state::Lease lease_;
    state::Incident* incident_;
    bool has_timer_fired_;
    std::vector<std::string> unproved_connections_;
};

}  // namespace

bool may_have_blocked_manager(Pass& pass, const FoundStep& step) {
    if (has_trouble(step.incident, Trouble::blocked_manager)) return true;
    if (step.tenure != Tenure::held) return !is_stuck(step.incident) && pass.has_timer_fired(step.lease);
    return is_stuck(step.incident) || pass.has_timer_fired(step.lease) || is_late(step.lease) ||
           has_come(time_to_kill_unanswered(pass, step.lease));
}

Result<> tend_step(Pass& pass, const FoundStep& found) {
    Step step(pass, found);
    return found.tenure == Tenure::held   ? step.tend_held()
           : found.tenure == Tenure::free ? step.tend_free()
                                          : step.tend_removed();
}

}  // namespace cleanstep::sweep
