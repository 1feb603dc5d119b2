#include "plugins/task_reaper/adoption.h"

#include <sys/prctl.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <algorithm>

#include "common/slurm/daemon_api.h"
#include "common/slurm/thread.h"
#include "common/sys/blocked_call.h"
#include "common/sys/proc.h"
#include "plugins/task_reaper/interrupt.h"

namespace cleanstep::reaper {
namespace {

constexpr std::chrono::milliseconds slurms_pause{100};

bool main_thread_is_pausing() {
    const auto call = sys::read_blocked_call(getpid(), getpid());
    return call && (call->number == SYS_clock_nanosleep || call->number == SYS_nanosleep);
}

}  // namespace

Result<std::shared_ptr<Adoption>> Adoption::begin(cs_step* step) {
    const cs_step_facts facts = cs_step_describe(step);
    std::shared_ptr<Adoption> adoption(new Adoption);
    adoption->step_ = step;
    adoption->user_ = facts.user;
    for (uint32_t index = 0; index < facts.task_count; ++index) {
        adoption->tasks_.push_back(cs_step_task(step, index).pid);
    }
    adoption->earlier_children_ = TRY(sys::list_children(getpid(), getpid()));
    std::ranges::sort(adoption->tasks_);
    std::ranges::sort(adoption->earlier_children_);
    if (prctl(PR_SET_CHILD_SUBREAPER, 1) != 0) return fail_errno("cannot adopt orphans");

    // With --wait-for-children the tracker does the waiting, and reaps orphans at no such cost.
    if (facts.waits_for_children) return adoption;
    TRY(enable_interrupts());
    TRY(slurm::start_thread("orphan-reaper", [adoption]() -> Result<> {
        adoption->reap_while_tasks_run();
        return {};
    }));
    return adoption;
}

void Adoption::note_finished_task() {
    last_finish_ = sys::Clock::now();
    ++finished_tasks_;
    finished_tasks_.notify_one();
}

Result<> Adoption::finish() {
    // Ends the thread even if the launch failed. Slurm frees the step's record soon after this.
    finished_tasks_ = static_cast<uint32_t>(tasks_.size());
    finished_tasks_.notify_one();
    for (const pid_t pid : TRY(sys::list_children(getpid(), getpid()))) {
        if (const auto zombie = peek_zombie(pid); zombie && may_be_orphan(*zombie)) reap(*zombie);
    }
    return {};
}

void Adoption::reap_while_tasks_run() {
    sys::Backoff backoff(sys::Deadline::max());
    while (const auto zombie = await_any_zombie()) {
        const uint32_t finished = finished_tasks_;
        if (finished >= tasks_.size()) return;
        if (!slurm_is_between_tasks(finished)) {
            finished_tasks_.wait(finished);
            continue;
        }
        const bool launched = cs_step_is_running(step_);
        if (launched && may_be_orphan(*zombie)) {
            reap(*zombie);
            backoff = sys::Backoff(sys::Deadline::max());
            continue;
        }
        // This one is Slurm's to take, and hides the others until then.
        if (launched && is_task(zombie->pid)) hasten(*zombie);
        backoff.pause();
    }
}

// The pause that follows a task is Slurm's way of batching exit messages, and is left alone.
void Adoption::hasten(const Zombie& task) const {
    if (!sys::has_passed(last_finish_.load() + slurms_pause)) return;
    interrupt(
        getpid(),
        [&] {
            return main_thread_is_pausing() && is_child(task.pid) && slurm_is_between_tasks(finished_tasks_);
        },
        [] {});
}

bool Adoption::is_task(pid_t pid) const {
    return std::ranges::binary_search(tasks_, pid);
}

// What slurmstepd runs for itself runs as root.
bool Adoption::may_be_orphan(const Zombie& zombie) const {
    return (zombie.user != 0 || user_ == 0) && !std::ranges::binary_search(earlier_children_, zombie.pid);
}

// Slurm waits for a particular child only from reaping a task to finishing with it. At any other time,
// its loop would reap and discard a child that is defunct by now.
bool Adoption::slurm_is_between_tasks(uint32_t finished) const {
    return static_cast<size_t>(std::ranges::count_if(tasks_, is_child)) + finished == tasks_.size();
}

}  // namespace cleanstep::reaper
