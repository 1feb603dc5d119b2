#include "plugins/proctrack_lockedcgroup/slurmstepd/task_waiter.h"

#include <sys/signalfd.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>

#include "common/cgroup/tree.h"

namespace cleanstep::tracker {
namespace {

// The releases that have this option block SIGCHLD in every thread, for just this use.
Result<sys::Fd> open_child_events() {
    sigset_t child;
    sigemptyset(&child);
    sigaddset(&child, SIGCHLD);
    sys::Fd events(signalfd(-1, &child, SFD_CLOEXEC | SFD_NONBLOCK));
    if (!events) return fail_errno("cannot watch for tasks that end");
    return events;
}

// A descriptor to poll while the task has processes; none once it has not. Only task/cgroup and
// jobacct_gather/cgroup give each task a cgroup. Without one, the last task stands for the whole step.
Result<sys::Fd> watch_if_populated(const cgroup::Location& tasks, const cs_task_facts& task, bool is_last) {
    auto tree = cgroup::Tree::open(tasks.child(sys::format("task_{}", task.cgroup_number)));
    if (!tree && tree.error().is_gone() && is_last) tree = cgroup::Tree::open(tasks);
    if (!tree && tree.error().is_gone()) return sys::Fd();
    if (!tree) return Failure(tree.error());
    sys::Fd events = TRY(tree->open_events());
    return TRY(cgroup::is_populated(events.get())) ? std::move(events) : sys::Fd();
}

}  // namespace

std::vector<cs_task_facts> TaskWaiter::unreported() const {
    std::vector<cs_task_facts> tasks;
    for (uint32_t index = 0; index < step_.task_count; ++index) {
        if (const cs_task_facts task = cs_step_task(record_, index); !task.reported) tasks.push_back(task);
    }
    return tasks;
}

bool TaskWaiter::all_reported() const {
    return unreported().empty();
}

std::optional<cs_task_facts> TaskWaiter::reap_children() {
    const std::vector<cs_task_facts> tasks = unreported();
    int status = 0;
    rusage usage{};
    pid_t pid = 0;
    while ((pid = wait4(-1, &status, WNOHANG, &usage)) > 0) {
        for (const cs_task_facts& task : tasks) {
            // A later child may have been given the pid of a task that was reaped earlier.
            if (task.pid != pid || !reaped_.insert(task.record).second) continue;
            cs_task_set_status(task.record, status, &usage);
            if (step_.kills_on_bad_exit && WIFEXITED(status) && WEXITSTATUS(status) != 0) return task;
        }
    }
    if (pid < 0 && errno == ECHILD) {
        for (const cs_task_facts& task : tasks) reaped_.insert(task.record);
    }
    return std::nullopt;
}

Result<std::optional<cs_task_facts>> TaskWaiter::next(bool block) {
    const sys::Fd child_events = TRY(open_child_events());
    for (;;) {
        signalfd_siginfo consumed{};
        while (read(child_events.get(), &consumed, sizeof consumed) > 0) {
        }
        if (const auto failed = reap_children()) return failed;

        std::vector<sys::Fd> cgroup_events;
        std::vector<pollfd> watched{{child_events.get(), POLLIN, 0}};
        const std::vector<cs_task_facts> tasks = unreported();
        for (const cs_task_facts& task : tasks) {
            if (!reaped_.contains(task.record)) continue;
            sys::Fd events = TRY(watch_if_populated(tasks_cgroup_, task, tasks.size() == 1));
            if (!events) return std::optional(task);
            watched.push_back({events.get(), POLLPRI, 0});
            cgroup_events.push_back(std::move(events));
        }
        if (!block) return std::nullopt;
        TRY(sys::poll_until(watched, sys::Deadline::max()));
    }
}

}  // namespace cleanstep::tracker
