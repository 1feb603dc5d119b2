#include "plugins/proctrack_lockedcgroup/slurmstepd/step_account.h"

#include <unistd.h>

#include <set>

namespace cleanstep::tracker {

void StepAccount::add_members(std::span<const sys::Sighted> members) {
    const std::lock_guard lock(mutex_);
    // A later SIGKILL finds the children of killed tasks as orphans.
    if (std::exchange(has_members_, true)) return;
    std::multimap<pid_t, pid_t> children;
    for (const sys::Sighted& member : members) children.emplace(member.status.parent, member.pid);
    std::set<pid_t> below_tasks;
    for (std::vector<pid_t> parents{getpid()}; !parents.empty();) {
        auto [child, end] = children.equal_range(parents.back());
        for (parents.pop_back(); child != end; ++child) {
            if (below_tasks.insert(child->second).second) parents.push_back(child->second);
        }
    }
    for (const sys::Sighted& member : members) {
        if (!below_tasks.contains(member.pid)) leftovers_.add(member);
    }
}

void StepAccount::add_escaped(std::span<const sys::Sighted> escaped) {
    const std::lock_guard lock(mutex_);
    for (const sys::Sighted& process : escaped) leftovers_.add(process);
}

void StepAccount::record_leftovers() {
    std::unique_lock lock(mutex_);
    const state::Leftovers all = std::exchange(leftovers_, {});
    lock.unlock();
    if (all.count() != 0) lease_.record(state::Deed::leftovers, all.describe(), all.count(), all.kib());
}

}  // namespace cleanstep::tracker
