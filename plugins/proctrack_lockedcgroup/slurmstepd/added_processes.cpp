#include "plugins/proctrack_lockedcgroup/slurmstepd/added_processes.h"

#include <unistd.h>

#include <csignal>

#include "common/cgroup/step_layout.h"
#include "common/sys/proc.h"

namespace cleanstep::tracker {
namespace {

// A path too long to spell is deep inside some step too.
Result<bool> is_in_some_step(pid_t pid, cgroup::Version version) {
    const auto membership = cgroup::read_membership(pid, version);
    if (membership) return cgroup::is_in_a_step(*membership);
    if (membership.error().code == ENAMETOOLONG) return true;
    return Failure(membership.error());
}

}  // namespace

Result<> AddedProcesses::remember(pid_t pid) {
    const uint64_t start = TRY(sys::read_stat(pid)).start_ticks;
    const std::lock_guard lock(mutex_);
    start_ticks_[pid] = start;
    return {};
}

template <typename Visit>
Result<> AddedProcesses::for_each(Visit visit) {
    // /proc can block on a stuck process, so it is read without the mutex.
    std::unique_lock lock(mutex_);
    const auto known = start_ticks_;
    lock.unlock();

    Result<> outcome;
    for (const auto& [pid, start] : known) {
        Result<> visited = visit(pid, start);
        if (!visited && visited.error().is_gone()) forget(pid, start);
        keep_first_failure(outcome, unless_gone(std::move(visited)));
    }
    return outcome;
}

void AddedProcesses::forget(pid_t pid, uint64_t start) {
    const std::lock_guard lock(mutex_);
    const auto known = start_ticks_.find(pid);
    if (known != start_ticks_.end() && known->second == start) start_ticks_.erase(known);
}

Result<> AddedProcesses::signal_tasks(int signal) {
    return for_each([&](pid_t pid, uint64_t start) -> Result<> {
        const sys::Process process = TRY(sys::Process::open(pid));
        const sys::ProcStat stat = TRY(sys::read_stat(pid));
        if (stat.start_ticks != start) return fail(ESRCH, "pid {} was reused", pid);
        return stat.parent == getpid() ? process.signal(signal) : Result<>{};
    });
}

Result<std::vector<pid_t>> AddedProcesses::kill_escaped(cgroup::Version version) {
    std::vector<pid_t> dying;
    TRY(for_each([&](pid_t pid, uint64_t start) -> Result<> {
        // This comes first because it cannot block, and settles the matter for nearly all.
        if (TRY(is_in_some_step(pid, version))) return {};
        const sys::Process process = TRY(sys::Process::open(pid, start));
        if (TRY(process.await_exit(sys::Clock::now()))) return {};
        dying.push_back(pid);
        return process.signal(SIGKILL);
    }));
    return dying;
}

}  // namespace cleanstep::tracker
