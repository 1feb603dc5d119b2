#include "common/cgroup/kill.h"

#include <unistd.h>

#include <algorithm>
#include <csignal>
#include <iterator>
#include <mutex>
#include <optional>

#include "common/sys/parallel.h"
#include "common/sys/proc.h"
#include "common/sys/process.h"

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

std::vector<sys::Sighted> meet(std::span<const pid_t> pids, std::vector<sys::Sighted>* met) {
    std::vector<sys::Sighted> members = sys::sight(pids);
    if (met != nullptr) met->insert(met->end(), members.begin(), members.end());
    return members;
}

bool is_large(const sys::ProcStatus& status) {
    constexpr uint64_t worth_a_thread_kib = uint64_t{256} << 10;
    return status.anonymous_kib >= worth_a_thread_kib;
}

Result<> kill_member(const Tree& tree, const sys::Sighted& member) {
    auto process = TRY(pin_member(tree, member.pid));
    if (!process) return {};
    return is_large(member.status) ? sys::kill_and_release_memory(std::move(*process))
                                   : process->signal(SIGKILL);
}

bool is_spared(const sys::Sighted& member, CoreDumps core_dumps) {
    return core_dumps == CoreDumps::spare && member.status.dumping_core;
}

// One kill of a tree, process by process.
class Hunt {
public:
    Hunt(const Tree& tree, CoreDumps core_dumps, std::vector<sys::Sighted>* met)
        : tree_(tree), core_dumps_(core_dumps), met_(met) {}

    Result<> run(std::span<const sys::Sighted> members) {
        // Freezing costs more than killing a quiet tree does. It is kept for one that forks, and for one
        // with several cgroups, between which a process can slip past a listing.
        kill_each(members);
        std::vector<pid_t> newcomers = list_newcomers();
        const bool may_have_missed = !newcomers.empty() || tree_.has_children().value_or(true);
        if (may_have_missed && may_freeze() && tree_.freeze()) newcomers = list_newcomers();
        for (int round = 0; round < most_rounds && !newcomers.empty(); ++round) {
            kill_each(meet(newcomers, met_));
            newcomers = list_newcomers();
        }
        // On v1 a frozen process does not die, whoever froze it.
        keep_first_failure(outcome_, tree_.thaw_all());
        return std::move(outcome_);
    }

private:
    // Frozen, the second round finds only forks that were under way. The bound is for an unfrozen tree.
    static constexpr int most_rounds = 100;

    void kill_each(std::span<const sys::Sighted> members) {
        std::mutex mutex;
        sys::for_each_in_parallel(members.size(), [&](size_t index) {
            if (is_spared(members[index], core_dumps_)) return;
            Result<> killed = kill_member(tree_, members[index]);
            const std::lock_guard lock(mutex);
            keep_first_failure(outcome_, std::move(killed));
        });
        for (const sys::Sighted& member : members) {
            spared_a_dump_ = spared_a_dump_ || is_spared(member, core_dumps_);
            handled_.push_back(member.pid);
        }
        std::inplace_merge(handled_.begin(), handled_.end() - std::ssize(members), handled_.end());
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
bool kill_atomically(const Tree& tree, std::span<const sys::Sighted> members, CoreDumps core_dumps) {
    if (!tree.traits().has_events || may_hold_self(tree)) return false;
    for (const sys::Sighted& member : members) {
        if (is_spared(member, core_dumps)) return false;
        // cgroup.kill signals a process's first thread, which does nothing if that has exited. Such a
        // process shows no memory.
        if ((is_large(member.status) || member.status.anonymous_kib == 0) && !kill_member(tree, member))
            return false;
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
    return sys::read_status(pid).value_or(sys::ProcStatus{}).dumping_core;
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
    const std::vector<sys::Sighted> members = meet(TRY(list_others(tree)), met);
    if (members.empty() && !TRY(tree.has_children())) return {};
    if (kill_atomically(tree, members, core_dumps)) return {};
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
    if (tree.traits().has_events && !TRY(tree.contains(getpid()))) return await_unpopulated(tree, deadline);
    for (bool in_time = true;;) {
        const std::vector<pid_t> members = TRY(list_without_miss(tree));
        if (members.empty() || !in_time) return members.empty();
        in_time = TRY(await_exits(members, deadline)) && !sys::has_passed(deadline);
    }
}

}  // namespace cleanstep::cgroup
