#include "plugins/proctrack_lockedcgroup/slurmstepd/step_tracker.h"

#include <unistd.h>

#include <algorithm>
#include <csignal>
#include <thread>

#include "common/cgroup/dying.h"
#include "common/cgroup/escaped.h"
#include "common/cgroup/kill.h"
#include "common/cgroup/step_layout.h"
#include "common/slurm/daemon.h"
#include "common/slurm/log.h"
#include "common/sys/kernel.h"
#include "common/sys/proc.h"
#include "plugins/proctrack_lockedcgroup/slurmstepd/script_leftovers.h"
#include "plugins/proctrack_lockedcgroup/slurmstepd/timer_handover.h"

namespace cleanstep::tracker {
namespace {

using namespace std::chrono_literals;

// Slurm's timer fires up to a second after UnkillableStepTimeout.
constexpr auto past_slurms_timer = 2s;
constexpr auto before_slurms_timer = 1s;

constexpr auto earlier_run_patience = 3s;
constexpr auto late_arrival_patience = 1s;
// A second kill would slow the exits of thousands, which take about half of this.
constexpr auto between_kills = 250ms;

std::chrono::seconds unkillable_timeout() {
    return std::chrono::seconds(cs_unkillable_timeout());
}

// A task whose SPANK hook failed may be past moving by the time that it is added.
bool is_exiting(pid_t pid) {
    const auto stat = sys::read_stat(pid);
    const auto threads = sys::list_threads(pid);
    return stat && stat->is_exiting() && threads && threads->size() == 1;
}

// v1 does not say whether a cgroup is populated. Parentage shows the processes that its listing hides.
Result<> add_dying_descendants(std::vector<pid_t>& pids) {
    for (const pid_t parent : {getpid(), slurm::find_own_reaper().value_or(0)}) {
        std::ranges::copy(TRY(empty_if_gone(cgroup::list_dying_children(parent))), std::back_inserter(pids));
    }
    return {};
}

}  // namespace

Result<std::shared_ptr<StepTracker>> StepTracker::create(cs_step* record) {
    if (!cs_step_is_ours(record)) {
        return fail(
            EINVAL,
            "proctrack/lockedcgroup does not fit this slurmstepd: rebuild it from this Slurm's source");
    }
    const cs_step_facts step = cs_step_describe(record);
    auto lease = std::make_unique<StepLease>(step);
    TRY(lease->await_earlier_run());

    auto lock = lease->lock_user();
    StepCgroups cgroups = TRY(create_cgroups(record, step));
    // From 25.05 the extern step has no task to wait for.
    lease->take(cgroups.whole.location(), step.is_extern ? state::Phase::running : state::Phase::starting);
    lock.reset();

    auto tracker = std::make_shared<StepTracker>(record, std::move(cgroups), std::move(lease));
    if (const auto cleared = tracker->clear_earlier_run(); !cleared)
        slurm::log_error("{}", cleared.error().message);
    return tracker;
}

// A requeued job gets its old path, with whatever its earlier run left there.
Result<> StepTracker::clear_earlier_run() {
    const cgroup::Tree& tasks = cgroups_.tasks;
    TRY(tasks.thaw());
    TRY(cgroup::kill_members(tasks, cgroup::CoreDumps::kill));
    if (!TRY(cgroup::await_empty(tasks, sys::from_now(earlier_run_patience)))) {
        return fail(EBUSY, "processes of an earlier run of step {}.{} will not die", step_.job, step_.name);
    }
    return tasks.remove_descendants();
}

Result<> StepTracker::add(pid_t pid) {
    if (pid <= 1 || pid == getpid()) return fail(EINVAL, "process {} cannot be part of a step", pid);
    const std::lock_guard lock(add_mutex_);
    if (closed_) return fail(ESRCH, "the step has ended, so process {} cannot join it", pid);
    // On v2 Slurm reports success even if the move failed.
    const bool moved = cs_cgroup_add_to_step(pid) && TRY(cgroups_.tasks.contains(pid));
    if (!moved && !is_exiting(pid)) {
        return fail(EIO, "cannot move process {} into cgroup {}, so it will not run untracked", pid,
                    sys::printable(cgroups_.tasks.location().directory));
    }
    lease_->advance(state::Phase::running);
    return unless_gone(added_.remember(pid));
}

// Before the SIGKILL that ends a step, its first thread asks for the members only to look for core dumps, one
// by one, in a file that can block. kill() looks for them itself, so that one list is empty.
Result<std::vector<pid_t>> StepTracker::list() {
    if (sys::thread_id() == getpid() && cs_step_is_ending(record_) &&
        !std::exchange(is_last_kill_announced_, true))
        return std::vector<pid_t>{};
    return cgroups_.whole.list();
}

Result<> StepTracker::signal(int number) {
    if (number == SIGTERM) {
        lease_->note_fuse_connections();
        lease_->expect_kill();
    }
    if (number == SIGKILL) {
        Result<> outcome = kill();
        const bool scripts_too =
            !cgroup::is_manager_home_shared(cgroups_.whole.location()) && cs_sigkill_reaches_step_scripts();
        if (scripts_too && !wait_is_over_) TRY(kill_script_leftovers(cgroups_.manager_home, step_.user));
        return outcome;
    }
    if (number == SIGSTOP) return suspend();
    if (number == SIGCONT) return resume();
    return signal_recipients(number);
}

Result<> StepTracker::signal_recipients(int number) {
    return cs_signals_children() ? signal_everyone(number) : added_.signal_tasks(number);
}

Result<> StepTracker::signal_everyone(int number) {
    Result<> outcome;
    for (const pid_t pid : TRY(cgroup::list_others(cgroups_.tasks))) {
        keep_first_failure(outcome, cgroup::signal_member(cgroups_.tasks, pid, number));
    }
    return outcome;
}

Result<> StepTracker::suspend() {
    const std::lock_guard lock(freezer_mutex_);
    // Where v1 controllers share a mount, a freeze would take slurmstepd with it.
    if (!TRY(cgroups_.tasks.contains(getpid())) && cgroups_.tasks.freeze()) return {};
    stopped_by_signal_ = true;
    return signal_everyone(SIGSTOP);
}

Result<> StepTracker::resume() {
    // SIGCONT comes before the thaw, to cancel the SIGTSTP that Slurm sent ahead of the freeze.
    Result<> outcome =
        stopped_by_signal_.exchange(false) ? signal_everyone(SIGCONT) : signal_recipients(SIGCONT);
    const std::lock_guard lock(freezer_mutex_);
    keep_first_failure(outcome, cgroups_.tasks.thaw());
    return outcome;
}

Result<> StepTracker::kill() {
    lease_->note_fuse_connections();
    lease_->advance(state::Phase::killing);
    std::unique_lock lock(freezer_mutex_);
    if (!first_kill_) first_kill_ = sys::Clock::now();
    const bool dumps_have_time = !sys::has_passed(*first_kill_ + unkillable_timeout() - before_slurms_timer);
    std::vector<sys::Sighted> members;
    Result<> outcome = cgroup::kill_members(
        cgroups_.tasks, dumps_have_time ? cgroup::CoreDumps::spare : cgroup::CoreDumps::kill, &members);
    account_.add_members(members);
    lock.unlock();
    TRY(added_.kill_escaped(cgroups_.whole.location().hierarchy.version));
    return outcome;
}

Result<> StepTracker::kill_escaped_descendants(std::vector<pid_t>& dying) {
    const std::vector<sys::Sighted> escaped = TRY(cgroup::kill_escaped(
        {slurm::find_own_reaper().value_or(0), getpid(), step_.user, cgroups_.whole.location()}));
    account_.add_escaped(escaped);
    for (const sys::Sighted& process : escaped) dying.push_back(process.pid);
    return {};
}

Result<bool> StepTracker::await_empty(sys::Deadline deadline, bool is_slow) {
    for (;;) {
        std::vector<pid_t> elsewhere = TRY(added_.kill_escaped(cgroups_.whole.location().hierarchy.version));
        if (!wait_is_over_) {
            const auto leftovers = TRY(kill_script_leftovers(cgroups_.manager_home, step_.user));
            elsewhere.insert(elsewhere.end(), leftovers.begin(), leftovers.end());
        }
        const bool is_empty = TRY(cgroup::await_empty(cgroups_.tasks, deadline));
        // The search is cheap once the members are gone, but one that is stuck must not shield the rest.
        if (is_empty || is_slow) TRY(kill_escaped_descendants(elsewhere));
        if (!is_empty) return false;
        if (!cgroups_.whole.traits().has_events) TRY(add_dying_descendants(elsewhere));
        if (elsewhere.empty()) return true;
        if (!TRY(cgroup::await_exits(elsewhere, deadline)) || sys::has_passed(deadline)) return false;
    }
}

bool StepTracker::kill_until_empty(sys::Deadline deadline) {
    // Slurm has just sent SIGKILL, so the wait comes first, and ends with the last exit. Later rounds are
    // for a login adopted meanwhile, and for a core dump that has run out of time.
    bool must_kill = [&] {
        const std::lock_guard lock(freezer_mutex_);
        return !first_kill_;
    }();
    Result<> trouble;
    for (bool is_slow = false;; is_slow = true) {
        if (std::exchange(must_kill, true)) keep_first_failure(trouble, kill());
        const sys::Deadline round_end = std::min(deadline, sys::from_now(between_kills));
        const auto empty = await_empty(round_end, is_slow);
        if (empty && *empty) return true;
        if (!empty) {
            keep_first_failure(trouble, Failure(empty.error()));
            std::this_thread::sleep_until(round_end);
        }
        if (sys::has_passed(deadline)) break;
    }
    if (!trouble) slurm::log_error("{}", trouble.error().message);
    return false;
}

Result<> StepTracker::wait() {
    // Returning before Slurm's timer would hand a dirty node to the next job, with no drain.
    const bool empty = kill_until_empty(sys::from_now(unkillable_timeout() + past_slurms_timer));
    wait_is_over_ = true;
    account_.record_leftovers();
    if (empty) {
        lease_->finish();
        if (auto handover = hold_back_new_timer()) {
            const std::lock_guard lock(add_mutex_);
            timer_handover_ = std::move(*handover);
        } else {
            slurm::log_info("{}", handover.error().message);
        }
    } else {
        // The job's user reads the first line too, and cannot run the command.
        slurm::log_error("processes of step {}.{} have outlived SIGKILL", step_.job, step_.name);
        slurm::log_info("see `cleanstep incidents {}`", step_.job);
    }
    return {};
}

Result<> StepTracker::destroy() {
    std::future<void> timer_handover;
    {
        const std::lock_guard lock(add_mutex_);
        closed_ = true;
        timer_handover = std::move(timer_handover_);
    }
    // A step that failed early was never waited for, and a login can be adopted after the wait.
    const bool empty = kill_until_empty(sys::from_now(late_arrival_patience));
    slurm::await_root();
    const auto lock = lease_->lock_user();
    Result<> outcome;
    // Otherwise the cgroup is the sweep's evidence, and a recent kernel would let Slurm remove it.
    if (empty) {
        outcome = remove_cgroups(cgroups_, step_.user);
        slurm::await_root();
        if (outcome) outcome = lease_->remove();
    }
    lease_->release();
    if (timer_handover.valid()) timer_handover.wait();
    return outcome;
}

}  // namespace cleanstep::tracker
