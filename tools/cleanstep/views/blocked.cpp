#include "tools/cleanstep/views/blocked.h"

#include <thread>

#include "common/cgroup/step_layout.h"
#include "common/cgroup/tree.h"
#include "common/sys/proc.h"
#include "tools/cleanstep/diagnose/examine.h"
#include "tools/cleanstep/diagnose/stack.h"

namespace cleanstep::tool {
namespace {

using namespace std::chrono_literals;
using Pids = std::vector<pid_t>;

struct Suspect {
    const state::Lease* lease;
    pid_t pid;
    pid_t thread;
    uint64_t context_switches;
};

// By the two files of /proc that never block.
bool may_be_blocked(pid_t thread, char state) {
    if (state != 'S') return state == 'D' || state == 'I';
    return diagnose::waiting_subsystem({sys::read_proc_file(thread, "wchan").value_or("")}) != nullptr;
}

void add_suspects(const state::Lease& lease, sys::Deadline deadline, std::vector<Suspect>& suspects) {
    const auto tasks = cgroup::Tree::open(cgroup::tasks_of(lease.cgroup));
    for (const pid_t pid : tasks ? tasks->list().value_or(Pids{}) : Pids{}) {
        if (sys::has_passed(deadline)) return;
        for (const pid_t thread : sys::list_threads(pid).value_or(Pids{})) {
            const auto status = sys::read_status(pid, thread);
            if (status && may_be_blocked(thread, status->state))
                suspects.push_back({&lease, pid, thread, status->context_switches});
        }
    }
}

}  // namespace

std::vector<BlockedStep> find_blocked(std::span<const state::Lease> running) {
    std::vector<Suspect> suspects;
    const sys::Deadline end_of_search = sys::from_now(2s);
    for (const state::Lease& lease : running) add_suspects(lease, end_of_search, suspects);
    if (!suspects.empty()) std::this_thread::sleep_for(1s);

    std::vector<BlockedStep> blocked;
    const sys::Deadline deadline = sys::from_now(2s);
    for (const Suspect& suspect : suspects) {
        if (sys::has_passed(deadline)) break;
        if (!blocked.empty() && blocked.back().lease == *suspect.lease) continue;
        const auto status = sys::read_status(suspect.pid, suspect.thread);
        if (!status || status->state == 'R' || status->context_switches != suspect.context_switches) continue;
        const auto found = diagnose::examine({&suspect.pid, 1}, sys::from_now(500ms));
        if (found && !found->empty() && found->front().threads.front().is_held_by_mount_or_device())
            blocked.push_back({*suspect.lease, found->front()});
    }
    return blocked;
}

}  // namespace cleanstep::tool
