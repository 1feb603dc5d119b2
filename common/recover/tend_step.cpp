#include "common/recover/tend_step.h"

#include <algorithm>

#include "common/cgroup/kill.h"
#include "common/recover/incidents.h"
#include "common/recover/remains.h"

namespace cleanstep::recover {
namespace {

using namespace std::chrono_literals;
using state::Phase;
using state::Trouble;

// An abandoned step must be gone within 10 s of its job's end, of which nothing on the node tells.
constexpr Duration job_poll = 8s;

bool has_come(std::optional<sys::Deadline> time) {
    return time && sys::has_passed(*time);
}

class Step {
public:
    Step(Pass& pass, state::Lease lease, state::Incident* incident)
        : pass_(pass), ledger_(pass.ledger), lease_(std::move(lease)), incident_(incident) {
        if (incident_ != nullptr) incident_->lease = lease_;
    }

    Result<> tend_held() {
        // slurmstepd may still have a drain to send, even if the tasks went just after its timer fired.
        if (incident_ != nullptr) raise(Stage::unsettled);
        if (is_in_custody() && lease_.deadline) {
            const bool timer_may_fire = !sys::has_passed(*lease_.deadline + past_slurms_timer);
            if (await_slurms_program() || timer_may_fire) raise(Stage::unsettled);
        }
        if (lease_.phase == Phase::running) return tend_core_dumps();
        if (lease_.phase == Phase::killing) {
            if (!is_stuck_already() && !is_overdue()) return {};
            raise(Stage::unsettled);
            if (const auto survivors = TRY(list_survivors(lease_)); !survivors.empty()) {
                return report_stuck(Trouble::unkillable, survivors);
            }
        }
        return tend_manager();
    }

    Result<> tend_free() {
        const bool is_abandoned = lease_.phase < Phase::killing;
        if (is_abandoned && !TRY(has_abandoned_job_ended())) return {};
        std::vector<pid_t> survivors = TRY(list_survivors(lease_));
        if (ledger_.is_dry_run()) {
            say(sys::format("would kill {} and remove the step's cgroups",
                            sys::counted(survivors.size(), "process")));
        } else if (!survivors.empty()) {
            lease_ =
                TRY(kill_remains(ledger_.directory(), lease_, pass_.controller.policy().unkillable_timeout));
            if (is_abandoned) say("its job has ended: killed " + sys::counted(survivors.size(), "process"));
            // Those that can die do so at once, and those that were stuck together come free together.
            TRY(cgroup::await_exits(survivors, sys::from_now(is_stuck_already() ? 50ms : 500ms)));
            survivors = TRY(list_survivors(lease_));
        }
        if (!survivors.empty()) return await_survivors(survivors);
        if (ledger_.is_dry_run()) return tend_removed();
        TRY(remove_remains(ledger_.directory(), lease_));
        if (incident_ == nullptr) say("removed the cgroups that its slurmstepd left");
        return tend_removed();
    }

    Result<> tend_removed() {
        if (incident_ == nullptr) return {};
        // slurmstepd gives up on its output in the end, but cannot exit while a thread is stuck on it.
        if (incident_->trouble == Trouble::blocked_manager && is_manager_blocked(lease_)) {
            return report_stuck(Trouble::blocked_manager, {lease_.manager});
        }
        clear_incident(pass_, *incident_, "its processes are gone and its cgroups are removed");
        return {};
    }

private:
    [[nodiscard]] bool is_stuck_already() const {
        return incident_ != nullptr && incident_->trouble != Trouble::abandoned;
    }

    [[nodiscard]] bool is_in_custody() const {
        return ledger_.custody && std::ranges::count(ledger_.custody->steps, lease_.id()) != 0;
    }

    // Slurm holds SIGKILL back while a task dumps core, but starts its timer.
    Result<> tend_core_dumps() {
        if (!is_stuck_already() && !has_come(attention_time(lease_))) return {};
        std::vector<pid_t> dumping = TRY(list_survivors(lease_));
        std::erase_if(dumping, std::not_fn(cgroup::is_dumping_core));
        if (dumping.empty()) return {};
        if (!is_stuck_already() && (!TRY(pass_.controller.has_job_ended(lease_.job)) || !is_overdue()))
            return {};
        return report_stuck_untimed(Trouble::unkillable, dumping);
    }

    // A slow start or teardown is healthy, and costs the controller nothing.
    Result<> tend_manager() {
        if (!is_stuck_already() && !has_come(lease_.deadline)) return {};
        pass_.follow_up.again_within(std::max<Duration>(timeout_of(lease_) / 2, 1s));
        if (!is_manager_blocked(lease_)) return {};
        if (!is_stuck_already() && !TRY(pass_.controller.has_job_ended(lease_.job))) return {};
        return report_stuck_untimed(Trouble::blocked_manager, {lease_.manager});
    }

    void say(const std::string& text) {
        if (incident_ != nullptr) return ledger_.note(*incident_, text);
        ledger_.info(sys::format("step {}: {}", sys::printable(lease_.id()), text));
    }

    void raise(Stage stage) {
        pass_.steps.push_back(lease_.id());
        if (stage <= pass_.stage) return;
        pass_.stage = stage;
        const std::string summary = is_stuck_already() ? incident_->summary : "a step ended too slowly";
        pass_.cause = sys::format("{}, job {}", summary, lease_.job);
    }

    // Until then it has the node looked at: once early, in case the controller is slow, and once at the last
    // moment before Slurm's timer.
    bool is_overdue() {
        const sys::Deadline now = sys::Clock::now();
        const sys::Deadline deadline = lease_.deadline.value_or(now);
        if (now >= deadline + past_slurms_timer) return true;
        sys::Deadline next = attention_time(lease_).value_or(now);
        if (now >= next) {
            raise(Stage::unsettled);
            next = now < deadline - 2s ? deadline - 1s : deadline + past_slurms_timer;
        }
        pass_.follow_up.again_by(next);
        return false;
    }

    bool await_slurms_program() {
        const auto program = find_unkillable_program(lease_);
        if (!program) return false;
        pass_.slurms_program_is_running = true;
        pass_.follow_up.watch.push_back(*program);
        return true;
    }

    Result<bool> has_abandoned_job_ended() {
        if (incident_ == nullptr) incident_ = &record_abandoned(pass_, lease_);
        if (TRY(pass_.controller.has_job_ended(lease_.job))) return true;
        say("its job is still running, so nothing is killed yet");
        pass_.follow_up.again_within(jittered(job_poll));
        return false;
    }

    Result<> await_survivors(const std::vector<pid_t>& survivors) {
        // A slurmstepd that gives up so near the deadline has done so because its timer fired.
        const bool was_given_up = is_in_custody() && incident_ == nullptr;
        if (was_given_up || is_stuck_already() || (lease_.phase >= Phase::killing && is_overdue())) {
            return report_stuck(Trouble::unkillable, survivors);
        }
        pass_.follow_up.watch.push_back(survivors.front());
        pass_.follow_up.again_within(job_poll);
        return {};
    }

    Result<> report_stuck(Trouble trouble, const std::vector<pid_t>& pids) {
        if (!is_stuck_already()) incident_ = &record_stuck(pass_, lease_, incident_, trouble, pids);
        raise(Stage::stuck);
        pass_.stuck.push_back(incident_);
        // Nothing changes until all have exited, so one is enough to watch.
        pass_.follow_up.watch.push_back(pids.front());
        return {};
    }

    // Slurm's timer runs from a request to terminate, of which the lease knows nothing.
    Result<> report_stuck_untimed(Trouble trouble, const std::vector<pid_t>& pids) {
        TRY(report_stuck(trouble, pids));
        pass_.slurms_timer_is_late |=
            std::chrono::milliseconds(now_ms() - incident_->opened_ms) < timeout_of(lease_) + 1min;
        return {};
    }

    Pass& pass_;
    Ledger& ledger_;
    state::Lease lease_;
    state::Incident* incident_;
};

}  // namespace

Result<> tend_step(Pass& pass, const state::Lease& lease, Tenure tenure, state::Incident* incident) {
    Step step(pass, lease, incident);
    return tenure == Tenure::held   ? step.tend_held()
           : tenure == Tenure::free ? step.tend_free()
                                    : step.tend_removed();
}

}  // namespace cleanstep::recover
