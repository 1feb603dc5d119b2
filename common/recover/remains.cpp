#include "common/recover/remains.h"

#include <unistd.h>

#include <csignal>

#include "common/cgroup/kill.h"
#include "common/cgroup/step_layout.h"
#include "common/diagnose/examine.h"
#include "common/sys/proc.h"
#include "common/sys/process.h"

namespace cleanstep::recover {
namespace {

using namespace std::chrono_literals;
using cgroup::Tree;

bool has_sigkill_pending(pid_t pid) {
    const std::string status = sys::read_proc_file(pid, "status").value_or("");
    const auto pending = sys::parse_number<uint64_t>(sys::find_field(status, "ShdPnd:").value_or(""), 16);
    return (pending.value_or(0) >> (SIGKILL - 1) & 1U) != 0;
}

// Through the step's own cgroup, whose inode shows that it is still the lease's.
Result<Tree> open_tasks(const state::Lease& lease) {
    TRY(Tree::open(lease.cgroup));
    return Tree::open(cgroup::tasks_of(lease.cgroup));
}

Result<sys::Flock> lock_free_lease(const state::Directory& state, const state::Lease& lease) {
    sys::Flock lock = TRY(state.lock_user(lease.user, sys::from_now(10s)));
    const auto found = state::read_lease(state, lease.id());
    if (!found && !found.error().is_gone()) return Failure(found.error());
    if (!found || found->held || !found->lease || *found->lease != lease) {
        return fail(ESTALE, "the lease of step {} has changed", sys::printable(lease.id()));
    }
    return lock;
}

// On v1 task/cgroup and jobacct_gather/cgroup keep the same path in hierarchies of their own. Only
// empty directories go, under the flock that Slurm takes to make them.
Result<> remove_from_hierarchy(const cgroup::Location& step, std::string_view controller) {
    const std::string& freezer = step.hierarchy.mount;
    const std::string mount = sys::format("{}/{}", freezer.substr(0, freezer.rfind('/')), controller);
    const cgroup::Location twin{
        {cgroup::Version::v1, mount}, mount + step.directory.substr(freezer.size()), step.membership};
    TRY(Tree::open(twin.parent()));
    const sys::Flock lock =
        TRY(sys::Flock::acquire(TRY(sys::open_directory(AT_FDCWD, mount)), sys::from_now(2s)));
    if (const auto tree = Tree::open(twin)) TRY(tree->remove());
    if (rmdir(twin.parent().directory.c_str()) == 0) rmdir(twin.parent().parent().directory.c_str());
    return {};
}

}  // namespace

Result<std::vector<pid_t>> list_survivors(const state::Lease& lease) {
    std::vector<pid_t> survivors;
    if (const auto tasks = open_tasks(lease)) {
        survivors = TRY(tasks->list());
    } else if (!tasks.error().is_gone()) {
        return Failure(tasks.error());
    }
    if (const auto home = Tree::open(cgroup::manager_home_of(lease.cgroup))) {
        for (const pid_t pid : TRY(home->list_top_only())) {
            if (has_sigkill_pending(pid)) survivors.push_back(pid);
        }
    }
    std::erase(survivors, lease.manager);
    return survivors;
}

bool is_manager_blocked(const state::Lease& lease) {
    return sys::Process::open(lease.manager, lease.manager_start_ticks) &&
           diagnose::is_blocked_in_kernel(lease.manager, 500ms).value_or(false);
}

std::optional<pid_t> find_unkillable_program(const state::Lease& lease) {
    const auto helpers = sys::list_children_of_other_threads(lease.manager);
    return helpers && !helpers->empty() ? std::optional(helpers->front()) : std::nullopt;
}

Result<state::Lease> kill_remains(const state::Directory& state, const state::Lease& lease,
                                  std::chrono::seconds unkillable_timeout) {
    const sys::Flock lock = TRY(lock_free_lease(state, lease));
    if (const auto tasks = open_tasks(lease)) {
        TRY(cgroup::kill_members(*tasks, cgroup::CoreDumps::kill));
    } else if (!tasks.error().is_gone()) {
        return Failure(tasks.error());
    }
    if (lease.phase >= state::Phase::killing) return lease;

    state::Lease killed = lease;
    killed.phase = state::Phase::killing;
    killed.phase_began = std::chrono::floor<std::chrono::milliseconds>(sys::Clock::now());
    killed.deadline = killed.phase_began + unkillable_timeout;
    // On a full spool the clock does not start, and the next sweep asks and kills again.
    return state::HeldLease::take(state, killed) ? killed : lease;
}

Result<> remove_remains(const state::Directory& state, const state::Lease& lease) {
    const sys::Flock lock = TRY(lock_free_lease(state, lease));
    TRY(cgroup::remove_step(lease.cgroup, lease.user, sys::from_now(1s)));
    const bool is_replaced = Tree::open({lease.cgroup.hierarchy, lease.cgroup.directory, ""}).has_value();
    if (lease.cgroup.hierarchy.version == cgroup::Version::v1 && !is_replaced) {
        for (const std::string_view controller : {"cpuset", "memory", "devices", "cpuacct"}) {
            // What a script left behind as root may still sit there, and must not keep the node out.
            std::ignore = remove_from_hierarchy(lease.cgroup, controller);
        }
    }
    return state::remove_lease(state, lease.id());
}

Result<> forget_lease(const state::Directory& state, const state::Lease& lease) {
    const sys::Flock lock = TRY(lock_free_lease(state, lease));
    return state::remove_lease(state, lease.id());
}

}  // namespace cleanstep::recover
