#include "common/cgroup/kill.h"

#include <unistd.h>

#include <algorithm>
#include <csignal>
#include <iterator>
#include <optional>

#include "common/sys/proc.h"
#include "common/sys/process.h"
#include "common/sys/release_memory.h"

namespace cleanstep::cgroup {
namespace {

// Where v1 controllers share a mount, Slurm moves slurmstepd into the step's own cgroup.
bool may_hold_self(const Tree& tree) {
    return tree.contains(getpid()).value_or(true);
}

// Running out of memory must not leave a job frozen. A thaw allocates nothing.
template <typename Work>
auto thawing_if_thrown(const Tree& tree, Work work) {
    try {
        return work();
    } catch (...) {
        std::ignore = tree.thaw();
        throw;
    }
}

// An empty listing of several cgroups proves nothing unless nobody could move meanwhile.
Result<std::vector<pid_t>> list_without_miss(const Tree& tree) {
    auto members = list_others(tree);
    if (!members || !members->empty() || !TRY(tree.has_children()) || may_hold_self(tree)) return members;
    TRY(tree.freeze());
    members = thawing_if_thrown(tree, [&] { return list_others(tree); });
    TRY(tree.thaw());
    return members;
}

// Empty unless the process is a member once its pid is pinned.
Result<std::optional<sys::Process>> pin_member(const Tree& tree, pid_t pid) {
    auto process = sys::Process::open(pid);
    if (!process && process.error().is_gone()) return std::nullopt;
    if (!process) return Failure(process.error());
    if (!TRY(tree.contains(pid))) return std::nullopt;
    return std::optional(std::move(*process));
}

// All zeros for a process that cannot be read, which is then killed like any other.
sys::ProcStatus status_of(pid_t pid) {
    return sys::read_status(pid).value_or(sys::ProcStatus{});
}

sys::ProcStatus meet(pid_t pid, std::vector<sys::Sighted>* met) {
    sys::ProcStatus status = status_of(pid);
    if (met != nullptr) met->push_back({pid, status});
    return status;
}

bool is_large(const sys::ProcStatus& status) {
    constexpr uint64_t worth_a_thread_kib = uint64_t{256} << 10;
    return status.anonymous_kib >= worth_a_thread_kib;
}

Result<> kill_member(const Tree& tree, pid_t pid, const sys::ProcStatus& status) {
    auto process = TRY(pin_member(tree, pid));
    if (!process) return {};
    return is_large(status) ? sys::kill_and_release_memory(std::move(*process)) : process->signal(SIGKILL);
}

// One kill of a tree, process by process.
class Hunt {
public:
    Hunt(const Tree& tree, CoreDumps core_dumps, std::vector<sys::Sighted>* met)
        : tree_(tree), core_dumps_(core_dumps), met_(met) {}

    Result<> run(const std::vector<pid_t>& members) {
        // Freezing costs more than killing a quiet tree does. It is kept for one that forks, and for one
        // with several cgroups, between which a process can slip past a listing.
        kill_each(members);
        std::vector<pid_t> newcomers = list_newcomers();
        const bool may_have_missed = !newcomers.empty() || tree_.has_children().value_or(true);
        if (may_have_missed && may_freeze() && tree_.freeze()) newcomers = list_newcomers();
        for (int round = 0; round < most_rounds && !newcomers.empty(); ++round) {
            kill_each(newcomers);
            newcomers = list_newcomers();
        }
        // On v1 a frozen process does not die, whoever froze it.
        keep_first_failure(outcome_, tree_.thaw_all());
        return std::move(outcome_);
    }

private:
    // Frozen, the second round finds only forks that were under way. The bound is for an unfrozen tree.
    static constexpr int most_rounds = 100;

    void kill_each(const std::vector<pid_t>& pids) {
        for (const pid_t pid : pids) {
            const sys::ProcStatus status = meet(pid, met_);
            if (core_dumps_ == CoreDumps::spare && status.dumping_core) {
                spared_a_dump_ = true;
            } else {
                keep_first_failure(outcome_, kill_member(tree_, pid, status));
            }
        }
        const auto added = handled_.insert(handled_.end(), pids.begin(), pids.end());
        std::inplace_merge(handled_.begin(), added, handled_.end());
    }

    std::vector<pid_t> list_newcomers() {
        std::vector<pid_t> newcomers;
        if (const auto members = list_others(tree_)) {
            std::ranges::set_difference(*members, handled_, std::back_inserter(newcomers));
        } else {
            keep_first_failure(outcome_, Failure(members.error()));
        }
        return newcomers;
    }

    [[nodiscard]] bool may_freeze() const { return !spared_a_dump_ && !may_hold_self(tree_); }

    const Tree& tree_;
    CoreDumps core_dumps_;
    std::vector<sys::Sighted>* met_;
    std::vector<pid_t> handled_;  // sorted
    bool spared_a_dump_ = false;
    Result<> outcome_;
};

// False if the tree has to be killed process by process.
Result<bool> kill_atomically(const Tree& tree, const std::vector<pid_t>& members, CoreDumps core_dumps,
                             std::vector<sys::Sighted>* met) {
    if (tree.version() != Version::v2 || may_hold_self(tree)) return false;
    for (const pid_t pid : members) {
        const sys::ProcStatus status = meet(pid, met);
        if (core_dumps == CoreDumps::spare && status.dumping_core) return false;
        // cgroup.kill signals a process's first thread, which does nothing if that has exited. Such a
        // process shows no memory.
        if ((is_large(status) || status.anonymous_kib == 0) && !kill_member(tree, pid, status)) return false;
    }
    return tree.kill_atomically().has_value();
}

Result<bool> await_unpopulated(const Tree& tree, sys::Deadline deadline) {
    const auto events = tree.open_events();
    if (!events && events.error().is_gone()) return true;
    if (!events) return Failure(events.error());
    while (TRY(is_populated(events->get()))) {
        if (!TRY(sys::poll_until(events->get(), POLLPRI, deadline))) return false;
    }
    return true;
}

}  // namespace

bool is_dumping_core(pid_t pid) {
    return status_of(pid).dumping_core;
}

Result<std::vector<pid_t>> list_others(const Tree& tree) {
    std::vector<pid_t> pids = TRY(tree.list());
    std::erase(pids, getpid());
    return pids;
}

Result<> signal_member(const Tree& tree, pid_t pid, int signal) {
    const auto process = TRY(pin_member(tree, pid));
    return process ? process->signal(signal) : Result<>{};
}

Result<> kill_members(const Tree& tree, CoreDumps core_dumps, std::vector<sys::Sighted>* met) {
    const std::vector<pid_t> members = TRY(list_others(tree));
    if (members.empty() && !TRY(tree.has_children())) return {};
    if (TRY(kill_atomically(tree, members, core_dumps, met))) return {};
    return thawing_if_thrown(tree, [&] { return Hunt(tree, core_dumps, met).run(members); });
}

Result<bool> await_exits(std::span<const pid_t> pids, sys::Deadline deadline) {
    // The last one killed is the last one gone, so waiting from the end takes the fewest wake-ups.
    for (; !pids.empty(); pids = pids.first(pids.size() - 1)) {
        const auto process = sys::Process::open(pids.back());
        if (!process && process.error().is_gone()) continue;
        if (!process) return Failure(process.error());
        if (!TRY(process->await_exit(deadline))) return false;
    }
    return true;
}

Result<bool> await_empty(const Tree& tree, sys::Deadline deadline) {
    if (tree.version() == Version::v2 && !TRY(tree.contains(getpid())))
        return await_unpopulated(tree, deadline);
    for (bool in_time = true;;) {
        const std::vector<pid_t> members = TRY(list_without_miss(tree));
        if (members.empty() || !in_time) return members.empty();
        in_time = TRY(await_exits(members, deadline)) && !sys::has_passed(deadline);
    }
}

}  // namespace cleanstep::cgroup
