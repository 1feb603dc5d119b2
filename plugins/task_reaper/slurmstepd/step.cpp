#include "plugins/task_reaper/slurmstepd/step.h"

#include "common/cgroup/location.h"
#include "common/slurm/daemon.h"
#include "common/slurm/log.h"
#include "common/slurm/prep_api.h"
#include "common/slurm/private_api.h"
#include "common/sys/file.h"

namespace cleanstep::reaper {
namespace {

// On v2 slurmstepd leaves slurmd's cgroup, so that systemd can stop and start slurmd under running jobs. The
// reaper follows it as far as the place that Slurm keeps for what belongs to no job.
Result<> move_out_of_slurmds_cgroup(pid_t reaper) {
    constexpr std::string_view scope = "slurmstepd.scope/";
    const cgroup::Hierarchy v2{cgroup::Version::v2, cs_cgroup_mountpoint()};
    if (cgroup::read_membership(getpid(), v2.version).value_or("").find(scope) == std::string::npos)
        return {};
    const std::string own = TRY(cgroup::locate_self(v2)).directory;
    const std::string outside_jobs = own.substr(0, own.rfind(scope) + scope.size()) + "system/cgroup.procs";
    return unless_gone(sys::write_file(AT_FDCWD, outside_jobs, std::to_string(reaper)));
}

}  // namespace

Result<> begin_step(cs_step* step) {
    if (cs_scripts_run_in_job() && cs_step_is_ours(step) && cs_step_describe(step).is_extern) {
        cs_prep_prefer_folder(slurm::prep_folder);
        if (!cs_prep_reload()) return fail(EIO, "cannot load the prep plugins again, as logged above");
    }
    const std::optional<pid_t> reaper = slurm::find_own_reaper();
    return reaper ? move_out_of_slurmds_cgroup(*reaper) : Result<>{};
}

Result<> end_step() {
    if (!slurm::find_own_reaper()) {
        slurm::log_info("{} was missing or has died, so this step's orphans went to init, as on stock Slurm",
                        slurm::reaper_name);
    }
    return {};
}

}  // namespace cleanstep::reaper
