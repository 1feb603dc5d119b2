#include "common/cgroup/step_layout.h"

#include <unistd.h>

#include <csignal>

#include "common/cgroup/kill.h"
#include "common/sys/file.h"
#include "common/sys/lock.h"
#include "common/sys/proc.h"

namespace cleanstep::cgroup {
namespace {

bool is_v1(const Location& location) {
    return location.hierarchy.version == Version::v1;
}

// The directory that Slurm locks.
Location root_of(const Location& step) {
    return is_v1(step) ? step.parent().parent().parent().parent() : step.parent().parent();
}

// Where Slurm keeps processes that are in no step.
Result<Tree> open_outside(const Location& step) {
    return Tree::open(is_v1(step) ? root_of(step) : root_of(step).child("system"));
}

Result<> vacate(const Tree& home, const Location& step, uid_t job_user) {
    for (const pid_t pid : TRY(home.list_top_only())) {
        const auto status = sys::read_status(pid);
        if (!status && status.error().is_gone()) continue;
        if (!status) return Failure(status.error());
        const bool is_the_jobs = job_user != 0 && status->user == job_user && pid != getpid();
        TRY(is_the_jobs ? signal_member(home, pid, SIGKILL) : TRY(open_outside(step)).adopt(pid));
    }
    return {};
}

Result<> remove_step_directory(const Location& step, uid_t job_user) {
    const Tree whole = TRY(Tree::open(step));
    if (is_v1(step)) {
        if (TRY(whole.contains(getpid()))) TRY(TRY(open_outside(step)).adopt(getpid()));
    } else if (const auto home = Tree::open(manager_home_of(step))) {
        TRY(vacate(*home, step, job_user));
    }
    return whole.remove();
}

// On v2 a live step holds its slurmstepd. An empty one is that of a slurmstepd that was killed before it
// could take a lease. A recent kernel may call a cgroup populated for a moment after its last child is gone.
Result<bool> is_in_use(const Tree& tree) {
    if (!TRY(tree.has_children())) return false;
    return is_v1(tree.location()) ? true : tree.is_populated();
}

Result<> remove_job_if_last(const Location& step, uid_t job_user) {
    const Tree job = TRY(Tree::open(step.parent()));
    if (TRY(is_in_use(job))) return {};
    if (!is_v1(step)) return job.remove();
    TRY(vacate(job, step, job_user));
    return job.remove_if_empty();
}

Result<> remove_user_if_last(const Location& step) {
    const Tree user = TRY(Tree::open(step.parent().parent()));
    return TRY(user.has_children()) ? Result<>{} : user.remove_if_empty();
}

// Slurm has usually removed everything, and then its flock is not worth taking.
bool is_surely_removed(const Location& step) {
    const auto is_gone_or_in_use = [](const Location& location) {
        const auto tree = Tree::open(location);
        return tree ? is_in_use(*tree).value_or(false) : tree.error().is_gone();
    };
    const auto whole = Tree::open(step);
    return !whole && whole.error().is_gone() && is_gone_or_in_use(step.parent()) &&
           (!is_v1(step) || is_gone_or_in_use(step.parent().parent()));
}

Result<> try_to_remove(const Location& step, uid_t job_user, sys::Deadline deadline) {
    if (is_surely_removed(step)) return {};
    // After a failed creation Slurm's own descriptor in this very process still holds the flock, so the
    // removal goes ahead at the deadline. It takes only empty directories in any case.
    const auto slurm_lock =
        sys::Flock::acquire(TRY(sys::open_directory(AT_FDCWD, root_of(step).directory)), deadline);
    TRY(unless_gone(remove_step_directory(step, job_user)));
    TRY(unless_gone(remove_job_if_last(step, job_user)));
    return is_v1(step) ? unless_gone(remove_user_if_last(step)) : Result<>{};
}

// On v1 task/cgroup and jobacct_gather/cgroup keep the same path in hierarchies of their own.
Location in_hierarchy_of(std::string_view controller, const Location& step) {
    const std::string& freezer = step.hierarchy.mount;
    const std::string mount = sys::format("{}/{}", freezer.substr(0, freezer.rfind('/')), controller);
    Location twin = step;
    twin.directory.replace(0, freezer.size(), mount);
    twin.hierarchy.mount = mount;
    twin.inode = 0;
    return twin;
}

// Only empty directories go, under the flock that Slurm takes to make them.
Result<> remove_from_hierarchy(const Location& step, std::string_view controller) {
    const Location twin = in_hierarchy_of(controller, step);
    const std::string& mount = twin.hierarchy.mount;
    TRY(Tree::open(twin.parent()));
    const sys::Flock lock = TRY(sys::Flock::acquire(TRY(sys::open_directory(AT_FDCWD, mount)),
                                                    sys::from_now(std::chrono::seconds(2))));
    if (const auto tree = Tree::open(twin)) TRY(tree->remove());
    if (rmdir(twin.parent().directory.c_str()) == 0) rmdir(twin.parent().parent().directory.c_str());
    return {};
}

}  // namespace

Result<Location> locate_own_step(const Hierarchy& hierarchy, std::string_view step_name) {
    const Location self = TRY(locate_self(hierarchy));
    const std::string name = sys::format("step_{}", step_name);
    if (is_v1(self) && self.name().starts_with("job_")) return self.child(name);
    if (!is_v1(self) && self.name() == "slurm" && self.parent().name() == name) return self.parent();
    return fail(EINVAL, "Slurm left slurmstepd in cgroup {}, which is not the step's",
                sys::printable(self.membership));
}

Location tasks_of(const Location& step) {
    return is_v1(step) ? step : step.child("user");
}

Location manager_home_of(const Location& step) {
    return is_v1(step) ? step.parent() : step.child("slurm");
}

bool is_manager_home_shared(const Location& location) {
    return is_v1(location);
}

Result<std::vector<Location>> guess_job_cgroups(const Hierarchy& hierarchy, std::string_view node, uid_t user,
                                                uint32_t job, std::string_view sluid) {
    const std::string name = sys::format("job_{}", job);
    if (const Location root{hierarchy, hierarchy.mount, ""}; is_v1(root)) {
        const std::string below = sys::format("uid_{}/{}", user, name);
        return std::vector{root.child("slurm").child(below),
                           root.child(sys::format("slurm_{}", node)).child(below)};
    }
    const Location scope = TRY(locate_self(hierarchy)).parent();
    std::vector jobs{scope.child(name)};
    if (!sluid.empty()) jobs.push_back(scope.child(sluid));
    return jobs;
}

bool is_in_a_step(std::string_view membership) {
    const size_t step = membership.find("/step_");
    const std::string_view above = membership.substr(0, step);
    return step != std::string_view::npos && (above.find("slurmstepd.scope/") != std::string_view::npos ||
                                              above.find("/job_") != std::string_view::npos);
}

// Slurm has a folder for each node where it was built to run several slurmds on a host.
bool is_in_step_of(const std::string& node, const std::string& membership) {
    const auto has = [&](const std::string& part) { return membership.find(part) != std::string::npos; };
    return has("/step_") && (has("/slurmstepd.scope/") || has("/" + node + "_slurmstepd.scope/") ||
                             has("/slurm/uid_") || has("/slurm_" + node + "/uid_"));
}

void remove_from_other_hierarchies(const Location& step) {
    if (!is_v1(step)) return;
    for (const std::string_view controller : {"cpuset", "memory", "devices", "cpuacct"})
        std::ignore = remove_from_hierarchy(step, controller);
}

Result<> remove_step(const Location& step, uid_t job_user, sys::Deadline deadline) {
    // A killed process takes a moment to go. And another thread may drop root for a moment, as in 24.11
    // when it shuts X11 forwarding down.
    for (sys::Backoff backoff(deadline);;) {
        auto removed = try_to_remove(step, job_user, deadline);
        if (removed || !backoff.pause()) return removed;
    }
}

uint64_t measure_shared_kib(const Location& step) {
    const Location job = (is_v1(step) ? in_hierarchy_of("memory", step) : step).parent();
    const std::string stat = sys::read_file(AT_FDCWD, job.directory + "/memory.stat").value_or("");
    const std::string_view field =
        sys::find_field(stat, step.hierarchy.traits().shared_memory_key).value_or("");
    const uint64_t bytes = sys::parse_number<uint64_t>(field).value_or(0);
    // The kernel lets the figure lag by this much for each CPU (MEMCG_CHARGE_BATCH).
    constexpr long pages_in_batch = 64;
    if (bytes == 0) return 0;
    const long error = pages_in_batch * sysconf(_SC_PAGESIZE) * sysconf(_SC_NPROCESSORS_ONLN);
    return bytes > static_cast<uint64_t>(error) ? bytes >> 10 : 0;
}

}  // namespace cleanstep::cgroup
