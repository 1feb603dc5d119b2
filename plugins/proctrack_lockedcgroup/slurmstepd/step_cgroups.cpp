#include "plugins/proctrack_lockedcgroup/slurmstepd/step_cgroups.h"

#include <unistd.h>

#include "common/cgroup/step_layout.h"
#include "common/slurm/log.h"

namespace cleanstep::tracker {
namespace {

using namespace std::chrono_literals;

Result<StepCgroups> enter_and_open(const cgroup::Hierarchy& hierarchy, const cs_step_facts& step) {
    if (!cs_cgroup_add_to_step(getpid())) return fail(EIO, "Slurm could not move slurmstepd into it");
    const cgroup::Location location = TRY(cgroup::locate_own_step(hierarchy, step.name));
    cgroup::Tree whole = TRY(cgroup::Tree::open(location));
    cgroup::Tree tasks = TRY(cgroup::Tree::open(cgroup::tasks_of(location)));
    cgroup::Tree home = TRY(cgroup::Tree::open(cgroup::manager_home_of(location)));
    return StepCgroups{std::move(whole), std::move(tasks), std::move(home)};
}

Result<> remove_half_built(const cgroup::Hierarchy& hierarchy, const cs_step_facts& step) {
    for (const cgroup::Location& job :
         TRY(cgroup::guess_job_cgroups(hierarchy, cs_node_name(), step.user, step.job, step.sluid))) {
        TRY(cgroup::remove_step(job.child(sys::format("step_{}", step.name)), step.user,
                                sys::from_now(100ms)));
    }
    return {};
}

Result<> refuse_disabled_cgroups() {
    if (cs_cgroup_plugin() != nullptr && sys::equal_ignoring_case(cs_cgroup_plugin(), "disabled")) {
        return fail(ENOTSUP,
                    "proctrack/lockedcgroup needs cgroups: remove CgroupPlugin=disabled from cgroup.conf");
    }
    return {};
}

Result<cgroup::Hierarchy> find_usable_hierarchy() {
    TRY(refuse_disabled_cgroups());
    auto hierarchy = cgroup::find_hierarchy(cs_cgroup_mountpoint());
    if (hierarchy) return hierarchy;
    return fail(hierarchy.error().code, "proctrack/lockedcgroup cannot track jobs: {}",
                hierarchy.error().message);
}

}  // namespace

Result<> initialize_cgroups() {
    // slurmstepd gets its copy of cgroup.conf later. 26.05 would exit in the next call, naming no remedy.
    if (cs_in_slurmd()) TRY(refuse_disabled_cgroups());
    // 22.05 may mount the freezer now (CgroupAutomount).
    const bool initialized = cs_cgroup_initialize();
    if (cs_in_slurmd()) TRY(find_usable_hierarchy());
    if (initialized) return {};
    return fail(EIO,
                "proctrack/lockedcgroup cannot track jobs: Slurm's cgroup layer failed, as logged above");
}

Result<StepCgroups> create_cgroups(cs_step* record, const cs_step_facts& step) {
    const cgroup::Hierarchy hierarchy = TRY(find_usable_hierarchy());
    const bool created = cs_cgroup_create_step(record);
    auto cgroups =
        created ? enter_and_open(hierarchy, step) : fail(EIO, "Slurm's cgroup layer failed, as logged above");
    if (cgroups) return cgroups;

    if (created) cs_cgroup_destroy_step();
    if (const auto removed = remove_half_built(hierarchy, step); !removed)
        slurm::log_debug("{}", removed.error().message);
    return fail(cgroups.error().code,
                "cannot create the cgroup of step {}.{} below {}, so it will not run: {}", step.job,
                step.name, sys::printable(hierarchy.mount), cgroups.error().message);
}

Result<> remove_cgroups(const StepCgroups& cgroups, uid_t job_user) {
    // Slurm removes only the directories that it made, and gives up at the first that is busy.
    const auto nested_removed = cgroups.tasks.remove_descendants();
    if (!nested_removed) slurm::log_debug("{}", nested_removed.error().message);
    cs_cgroup_destroy_step();
    return cgroup::remove_step(cgroups.whole.location(), job_user, sys::from_now(2s));
}

}  // namespace cleanstep::tracker
