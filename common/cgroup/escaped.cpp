#include "common/cgroup/escaped.h"

#include <linux/nsfs.h>
#include <sys/ioctl.h>

#include <algorithm>
#include <csignal>
#include <set>

#include "common/cgroup/step_layout.h"
#include "common/sys/process.h"

namespace cleanstep::cgroup {
namespace {

// The users of a rootless container have subordinate ids.
Result<bool> is_in_namespace_of(uid_t user, pid_t pid) {
    sys::Fd space = TRY(sys::open_at(AT_FDCWD, sys::format("/proc/{}/ns/user", pid), O_RDONLY));
    for (; space; space = sys::Fd(ioctl(space.get(), NS_GET_PARENT))) {
        uid_t owner = 0;
        if (ioctl(space.get(), NS_GET_OWNER_UID, &owner) == 0 && owner == user) return true;
    }
    return false;
}

// One pass down the family tree.
class Descent {
public:
    Descent(const Lineage& lineage, int signal) : lineage_(lineage), signal_(signal) {}

    Result<std::vector<sys::Sighted>> run(const std::vector<pid_t>& orphans) {
        family_ = {lineage_.reaper};
        // Parents come first, so that none is left to replace a child.
        for (unvisited_ = orphans; !unvisited_.empty();) {
            const pid_t pid = unvisited_.back();
            unvisited_.pop_back();
            TRY(unless_gone(visit(pid)));
        }
        return std::move(escaped_);
    }

private:
    enum class Place { in_step, escaped, not_the_jobs };

    Result<> visit(pid_t pid) {
        if (family_.contains(pid)) return {};
        // Its other threads run its own helpers.
        if (pid == lineage_.manager) return descend(pid, {pid});
        const sys::Process process = TRY(sys::Process::open(pid));
        sys::ProcStatus status = TRY(sys::read_status(pid));
        if (!family_.contains(status.parent) || TRY(process.await_exit({}))) return {};
        const Place place = TRY(place_of(pid, status));
        if (place == Place::not_the_jobs) return {};
        TRY(descend(pid, TRY(sys::list_threads(pid))));
        // The tracker itself knows which of slurmstepd's children are tasks.
        if (place == Place::in_step || status.parent == lineage_.manager) return {};
        if (signal_ != 0) TRY(process.signal(signal_));
        escaped_.push_back({pid, std::move(status)});
        return {};
    }

    Result<Place> place_of(pid_t pid, const sys::ProcStatus& status) const {
        const auto membership = read_membership(pid, lineage_.step.hierarchy.version);
        // A path too long to spell is deep inside some step.
        if (!membership && membership.error().code == ENAMETOOLONG) return Place::not_the_jobs;
        if (!membership) return Failure(membership.error());
        if ((*membership + '/').starts_with(lineage_.step.membership + '/')) return Place::in_step;
        if (is_in_a_step(*membership) || status.user == 0) return Place::not_the_jobs;
        const bool is_users = status.user == lineage_.user || TRY(is_in_namespace_of(lineage_.user, pid));
        return is_users ? Place::escaped : Place::not_the_jobs;
    }

    Result<> descend(pid_t pid, const std::vector<pid_t>& threads) {
        family_.insert(pid);
        for (const pid_t thread : threads) {
            std::ranges::copy(TRY(empty_if_gone(sys::list_children(pid, thread))),
                              std::back_inserter(unvisited_));
        }
        return {};
    }

    const Lineage& lineage_;
    int signal_;
    std::set<pid_t> family_;
    std::vector<pid_t> unvisited_;
    std::vector<sys::Sighted> escaped_;
};

Result<std::vector<pid_t>> list_orphans(pid_t reaper) {
    return empty_if_gone(sys::list_children(reaper, reaper));
}

Result<std::vector<sys::Sighted>> find_escaped(const Lineage& lineage, int signal) {
    if (lineage.reaper == 0 || lineage.user == 0) return std::vector<sys::Sighted>{};
    std::vector<pid_t> orphans = TRY(list_orphans(lineage.reaper));
    // A process that exits during a pass hands its children to the reaper, behind the pass's back.
    for (const sys::Deadline deadline = sys::from_now(std::chrono::seconds(1));;) {
        std::vector<sys::Sighted> escaped = TRY(Descent(lineage, signal).run(orphans));
        const std::vector<pid_t> before = std::exchange(orphans, TRY(list_orphans(lineage.reaper)));
        if (!escaped.empty() || orphans == before) return escaped;
        if (sys::has_passed(deadline))
            return fail(EAGAIN, "the orphans below process {} keep changing", lineage.reaper);
    }
}

}  // namespace

Result<std::vector<pid_t>> list_escaped(const Lineage& lineage) {
    std::vector<pid_t> pids;
    for (const sys::Sighted& process : TRY(find_escaped(lineage, 0))) pids.push_back(process.pid);
    return pids;
}

Result<std::vector<sys::Sighted>> kill_escaped(const Lineage& lineage) {
    return find_escaped(lineage, SIGKILL);
}

}  // namespace cleanstep::cgroup
