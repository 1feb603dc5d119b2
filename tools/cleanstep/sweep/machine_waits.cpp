// The part of machine.h that looks at slow scripts and slurmstepds.
#include <algorithm>
#include <map>
#include <tuple>

#include "common/state/held_script.h"
#include "common/state/open_script.h"
#include "common/sys/proc.h"
#include "common/sys/process.h"
#include "tools/cleanstep/diagnose/classify.h"
#include "tools/cleanstep/diagnose/examine.h"
#include "tools/cleanstep/diagnose/slurmstepd.h"
#include "tools/cleanstep/sweep/machine.h"

namespace cleanstep::sweep {
namespace {

using diagnose::Diagnosis;

bool has_exited(pid_t pid) {
    const auto status = sys::read_status(pid);
    return !status || status->has_process_exited();
}

using Followers = std::multimap<pid_t, pid_t>;

// By parent and by process group. One reading serves the many scripts of a pass.
const Followers& list_followers() {
    static Followers followers;
    static sys::Deadline outdated;
    if (!sys::has_passed(outdated)) return followers;
    followers.clear();
    for (const pid_t pid : sys::list_processes().value_or(std::vector<pid_t>{})) {
        if (const auto status = sys::read_status(pid))
            followers.insert({{status->parent, pid}, {status->group, pid}});
    }
    outdated = sys::from_now(std::chrono::milliseconds(300));
    return followers;
}

std::vector<pid_t> find_hook_processes(const state::ScriptRun& whole) {
    for (const pid_t thread : sys::list_threads(whole.pid).value_or(std::vector<pid_t>{})) {
        if (sys::read_name(thread).value_or("") != state::name_of_hook_thread(whole.job, whole.kind))
            continue;
        return sys::list_children(whole.pid, thread).value_or(std::vector<pid_t>{});
    }
    return {};
}

}  // namespace

std::vector<pid_t> list_family(std::vector<pid_t> family) {
    const Followers& followers = list_followers();
    for (size_t next = 0; next < family.size(); ++next) {
        for (auto [entry, end] = followers.equal_range(family[next]); entry != end; ++entry) {
            if (std::ranges::count(family, entry->second) == 0) family.push_back(entry->second);
        }
    }
    std::erase_if(family, has_exited);
    return family;
}

Result<std::vector<Diagnosis>> examine_slow(std::span<const pid_t> pids, sys::Deadline deadline) {
    std::vector<Diagnosis> processes = TRY(diagnose::examine(pids, deadline));
    std::vector<pid_t> parents;
    for (Diagnosis& process : processes) {
        diagnose::look_inside_slurmstepd(process, deadline);
        parents.push_back(process.parent);
    }
    // Where no cause is known, a shell waits for its newest child.
    std::ranges::stable_sort(processes, {}, [&](const Diagnosis& process) {
        const bool is_open =
            process.cause() == diagnose::Cause::unknown && process.threads.front().state != 'D';
        return std::tuple(process.cause(), is_open, is_open && std::ranges::count(parents, process.pid) != 0,
                          is_open ? -process.pid : 0);
    });
    return processes;
}

uint64_t count_wakeups(pid_t thread) {
    return sys::read_status(thread).value_or(sys::ProcStatus{}).context_switches;
}

std::vector<pid_t> find_script_processes(const state::Directory& state, const state::ScriptRun& whole,
                                         const state::ScriptRun* script) {
    const bool has_daemon = is_running(whole);
    std::vector<pid_t> roots;
    // The daemon reaps a script last, so until then its pid is nobody else's.
    if (script != nullptr && (has_daemon || is_running(*script))) {
        roots.push_back(script->pid);
        for (const state::HeldScript& held :
             state::read_held_scripts(state).value_or(std::vector<state::HeldScript>{})) {
            if (held.pid == script->pid && held.holder != 0) roots.push_back(held.holder);
        }
    } else if (has_daemon) {
        roots = find_hook_processes(whole);
    }
    const std::vector<pid_t> processes = list_family(roots);
    // The daemon itself hangs if the script lies on a dead mount.
    return processes.empty() && has_daemon ? std::vector{whole.pid} : processes;
}

ManagerState find_manager_state(const state::Lease& lease) {
    if (!sys::Process::open(lease.manager, lease.manager_start_ticks) || has_exited(lease.manager))
        return ManagerState::gone;
    const char state = sys::read_status(lease.manager).value_or(sys::ProcStatus{}).state;
    return state == 'T' || state == 't' ? ManagerState::stopped : ManagerState::alive;
}

Result<> signal_manager(const state::Lease& lease, int signal) {
    const auto manager = sys::Process::open(lease.manager, lease.manager_start_ticks);
    return manager ? manager->signal(signal) : unless_gone(Failure(manager.error()));
}

}  // namespace cleanstep::sweep
