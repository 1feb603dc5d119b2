// The part of machine.h that touches processes and cgroups.
#include <unistd.h>

#include <algorithm>
#include <csignal>
#include <ctime>

#include "common/cgroup/dying.h"
#include "common/cgroup/escaped.h"
#include "common/cgroup/kill.h"
#include "common/cgroup/step_layout.h"
#include "common/state/docker_sockets.h"
#include "common/sys/proc.h"
#include "common/sys/process.h"
#include "tools/cleanstep/diagnose/examine.h"
#include "tools/cleanstep/sweep/machine.h"

namespace cleanstep::sweep {
namespace {

using namespace std::chrono_literals;
using cgroup::Tree;

Result<std::vector<pid_t>> list_dying_children(pid_t parent, uint64_t start_ticks) {
    if (parent == 0) return std::vector<pid_t>{};
    TRY(sys::Process::open(parent, start_ticks));
    return cgroup::list_dying_children(parent);
}

bool is_in(const state::Lease& step, const cgroup::Dying& dying) {
    return (dying.membership + '/').starts_with(step.cgroup.membership + '/');
}

// Through the step's own cgroup, whose inode shows that it is still the lease's.
Result<Tree> open_tasks(const state::Lease& lease) {
    TRY(Tree::open(lease.cgroup));
    return Tree::open(cgroup::tasks_of(lease.cgroup));
}

Result<sys::Flock> lock_free_lease(const state::Directory& state, const state::Lease& lease) {
    sys::Flock lock = TRY(state.lock_user(lease.user, sys::from_now(10s)));
    const auto found = state::read_lease(state, lease.file_name());
    if (!found && !found.error().is_gone()) return Failure(found.error());
    if (!found || found->held || !found->lease || *found->lease != lease) {
        return fail(ESTALE, "the record of step {} has changed", sys::printable(lease.id()));
    }
    return lock;
}

cgroup::Lineage lineage_of(const state::Lease& lease) {
    const auto if_same = [](pid_t pid, uint64_t start_ticks) {
        return sys::Process::open(pid, start_ticks) ? pid : 0;
    };
    return {if_same(lease.reaper, lease.reaper_start_ticks),
            if_same(lease.manager, lease.manager_start_ticks), lease.user, lease.cgroup};
}

Result<> kill_processes(const state::Lease& lease, cgroup::CoreDumps core_dumps) {
    const auto tasks = open_tasks(lease);
    TRY(tasks ? cgroup::kill_members(*tasks, core_dumps) : unless_gone(Failure(tasks.error())));
    // The bound is for those that will not die.
    constexpr int most_rounds = 20;
    for (int round = 0; round < most_rounds && !TRY(cgroup::kill_escaped(lineage_of(lease))).empty();
         ++round) {
    }
    return {};
}

}  // namespace

Result<Boot> read_boot() {
    timespec up{};
    clock_gettime(CLOCK_BOOTTIME, &up);
    std::string id = TRY(sys::read_boot_id());
    return Boot{std::move(id), sys::now_ms() - up.tv_sec * std::milli::den};
}

Result<Remains> find_remains(const state::Lease& lease) {
    Remains remains;
    std::vector<pid_t>& pids = remains.pids;
    const auto add = [&](const std::vector<pid_t>& more) {
        pids.insert(pids.end(), more.begin(), more.end());
    };
    if (const auto tasks = open_tasks(lease)) {
        pids = TRY(tasks->list());
        remains.is_populated = tasks->traits().has_events && TRY(tasks->is_populated());
    } else if (!tasks.error().is_gone()) {
        return Failure(tasks.error());
    }
    if (const auto home = Tree::open(cgroup::manager_home_of(lease.cgroup)))
        add(keep_dying(TRY(home->list_top_only())));
    add(TRY(empty_if_gone(list_dying_children(lease.manager, lease.manager_start_ticks))));
    add(TRY(empty_if_gone(list_dying_children(lease.reaper, lease.reaper_start_ticks))));
    const cgroup::Lineage lineage = lineage_of(lease);
    const std::vector<pid_t> escaped = TRY(cgroup::list_escaped(lineage));
    add(lineage.manager != 0 ? keep_dying(escaped) : escaped);
    std::erase(pids, lease.manager);
    if (pids.empty() && remains.is_populated) {
        for (const cgroup::Dying& dying : TRY(cgroup::list_dying(cgroup::Version::v2))) {
            if (is_in(lease, dying)) pids.push_back(dying.pid);
        }
    }
    std::ranges::sort(pids);
    pids.erase(std::unique(pids.begin(), pids.end()), pids.end());
    return remains;
}

state::Leftovers survey_leftovers(std::span<const pid_t> pids) {
    state::Leftovers leftovers;
    for (const sys::Sighted& process : sys::sight(pids)) leftovers.add(process);
    return leftovers;
}

std::vector<pid_t> keep_dumping_core(std::vector<pid_t> pids) {
    std::erase_if(pids, std::not_fn(cgroup::is_dumping_core));
    return pids;
}

std::vector<pid_t> keep_dying(std::vector<pid_t> pids) {
    std::erase_if(pids, [](pid_t pid) { return !cgroup::is_dying(pid).value_or(true); });
    return pids;
}

std::vector<pid_t> find_blocked_managers(std::span<const state::Lease> leases) {
    std::vector<pid_t> managers;
    for (const state::Lease& lease : leases) {
        if (sys::Process::open(lease.manager, lease.manager_start_ticks)) managers.push_back(lease.manager);
    }
    return diagnose::find_blocked_in_kernel(managers, 500ms).value_or(std::vector<pid_t>{});
}

Result<std::vector<Straggler>> find_stragglers(const std::string& node,
                                               std::optional<cgroup::Version> version,
                                               std::span<const state::Lease> known) {
    // A busy node always has some process that is just exiting.
    const sys::Deadline usual_exit = sys::from_now(200ms);
    if (!version)
        version = cgroup::find_hierarchy(cgroup::usual_mountpoint)
                      .value_or(cgroup::Hierarchy{cgroup::Version::v2, ""})
                      .version;
    std::vector<Straggler> stragglers;
    for (cgroup::Dying& dying : TRY(cgroup::list_dying(*version))) {
        if (!dying.membership.empty() && !cgroup::is_in_step_of(node, dying.membership)) continue;
        if (std::ranges::any_of(known, [&](const state::Lease& lease) { return is_in(lease, dying); }))
            continue;
        if (TRY(cgroup::await_exits({&dying.pid, 1}, usual_exit))) continue;
        stragglers.push_back(
            {dying.pid, sys::read_name(dying.pid).value_or(""), std::move(dying.membership)});
    }
    return stragglers;
}

bool is_running(const state::ScriptRun& run) {
    const auto stat = sys::read_stat(run.pid);
    const auto boot = read_boot();
    if (!stat || !boot || stat->state == 'Z') return false;
    const auto started_ms = static_cast<int64_t>(stat->start_ticks) * std::milli::den / sysconf(_SC_CLK_TCK);
    return boot->time_ms + started_ms <= run.started_ms + std::milli::den;
}

Result<> await_exits(std::span<const pid_t> pids, sys::Deadline deadline) {
    TRY(cgroup::await_exits(pids, deadline));
    return {};
}

Result<std::vector<diagnose::Diagnosis>> examine(std::span<const pid_t> pids, sys::Deadline deadline) {
    return diagnose::examine(pids, deadline);
}

Result<> kill_tasks(const state::Lease& lease) {
    return kill_processes(lease, cgroup::CoreDumps::spare);
}

Result<state::Lease> kill_remains(const state::Directory& state, const state::Lease& lease,
                                  std::chrono::seconds unkillable_timeout) {
    const sys::Flock lock = TRY(lock_free_lease(state, lease));
    TRY(kill_processes(lease, cgroup::CoreDumps::kill));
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
    if (!is_replaced) cgroup::remove_from_other_hierarchies(lease.cgroup);
    const std::string_view node = std::string_view(state.path()).substr(state.path().rfind('/') + 1);
    if (!is_replaced) docker::remove_relay_socket(docker::relay_socket(lease.id(), node));
    return state::remove_lease(state, lease.file_name());
}

Result<> forget_lease(const state::Directory& state, const state::Lease& lease) {
    const sys::Flock lock = TRY(lock_free_lease(state, lease));
    return state::remove_lease(state, lease.file_name());
}

Result<> restore_lease(const state::Directory& state, const state::Lease& lease) {
    const sys::Flock lock = TRY(state.lock_user(lease.user, sys::from_now(10s)));
    if (state::read_lease(state, lease.file_name())) return fail(ESTALE, "the step has another record");
    TRY(state::HeldLease::take(state, lease));
    return {};
}

}  // namespace cleanstep::sweep
