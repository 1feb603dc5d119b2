#include "plugins/proctrack_lockedcgroup/slurmstepd/script_leftovers.h"

#include <unistd.h>

#include <csignal>
#include <optional>
#include <set>

#include "common/cgroup/kill.h"
#include "common/cgroup/step_layout.h"
#include "common/slurm/daemon.h"
#include "common/sys/proc.h"

namespace cleanstep::tracker {
namespace {

// The child of slurmstepd, or the orphan in its reaper's care, that this process is, or descends from.
Result<std::optional<pid_t>> find_branch(pid_t pid) {
    constexpr int most_generations = 1000;
    const pid_t reaper = slurm::find_own_reaper().value_or(getpid());
    pid_t ancestor = pid;
    for (int generation = 0; generation < most_generations && ancestor > 1; ++generation) {
        const auto status = sys::read_status(ancestor);
        if (!status && (ancestor == pid || !status.error().is_gone())) return Failure(status.error());
        if (status && (status->parent == getpid() || status->parent == reaper)) return ancestor;
        // If that ancestor has just died, the process has a new line of them.
        ancestor = status ? status->parent : pid;
    }
    return std::nullopt;
}

Result<bool> is_leftover(pid_t pid, const std::set<pid_t>& helpers, bool home_is_shared, uid_t job_user) {
    const sys::ProcStatus status = TRY(sys::read_status(pid));
    if (helpers.contains(status.group)) return false;
    // A shared home also holds the job's other slurmstepds with their scripts.
    if (home_is_shared && status.user != job_user) return false;
    const std::optional<pid_t> branch = TRY(find_branch(pid));
    return branch ? !helpers.contains(*branch) : !home_is_shared;
}

}  // namespace

Result<std::vector<pid_t>> kill_script_leftovers(const cgroup::Tree& home, uid_t job_user) {
    const bool is_shared = cgroup::is_manager_home_shared(home.location());
    std::vector<pid_t> members = TRY(is_shared ? home.list_top_only() : home.list());
    std::erase(members, getpid());
    std::vector<pid_t> killed;
    // On a kernel that does not list children, a helper cannot be told from a leftover.
    if (members.empty() || access("/proc/thread-self/children", F_OK) != 0) return killed;

    const std::vector<pid_t> listed = TRY(sys::list_children_of_other_threads(getpid()));
    std::set<pid_t> helpers(listed.begin(), listed.end());
    // Our hook runs UnkillableStepProgram in a process group of its own.
    for (const pid_t helper : listed) {
        for (const pid_t child : sys::list_children(helper, helper).value_or(std::vector<pid_t>{}))
            helpers.insert(child);
    }
    for (const pid_t pid : members) {
        const auto leftover = is_leftover(pid, helpers, is_shared, job_user);
        if (!leftover && !leftover.error().is_gone()) return Failure(leftover.error());
        if (!leftover.value_or(false)) continue;
        TRY(cgroup::signal_member(home, pid, SIGKILL));
        killed.push_back(pid);
    }
    return killed;
}

}  // namespace cleanstep::tracker
