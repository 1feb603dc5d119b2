#include "common/rules/gather.h"

#include <unistd.h>

#include "common/cgroup/location.h"
#include "common/rules/programs.h"
#include "common/sys/proc.h"

namespace cleanstep::rules {
namespace {

template <typename Value>
void store(Result<Value> read, Value& target, Facts& facts) {
    if (read) {
        target = *std::move(read);
    } else {
        facts.unread.push_back(read.error());
    }
}

bool is_mounted(const std::string& mountpoint, cgroup::Version version) {
    return cgroup::is_mounted(cgroup::hierarchy_below(mountpoint, version));
}

}  // namespace

Facts read_slurm_files(const std::string& slurm_conf, const slurm::Dialect& dialect, const Files& files) {
    using enum IncludeWalk::IfMissing;
    Facts facts{};
    facts.dialect = dialect;
    facts.slurm.path = slurm_conf;
    facts.cgroup.path = beside(slurm_conf, "cgroup.conf");
    store(read_config(slurm_conf, fail, slurm_conf, dialect, files), facts.slurm, facts);
    store(read_config(facts.cgroup.path, skip, slurm_conf, dialect, files), facts.cgroup, facts);
    return facts;
}

void add_plugstack(Facts& facts, const Files& files) {
    const std::string named = facts.slurm.get("PlugStackConfig").value;
    const std::string path = named.empty() ? beside(facts.slurm.path, "plugstack.conf") : named;
    store(read_plugstack(path, files), facts.plugstack, facts);
}

void add_machine(Facts& facts, const Files& files) {
    using enum cgroup::Version;
    const std::string named = facts.cgroup.get("CgroupMountpoint").value;
    const std::string mountpoint = named.empty() ? cgroup::usual_mountpoint : named;
    facts.machine = Machine{
        .has_cgroup_v2 = is_mounted(mountpoint, v2) || is_mounted(cgroup::usual_mountpoint, v2),
        .has_v1_freezer = is_mounted(mountpoint, v1),
        .freezer_controllers = cgroup::list_freezer_controllers(),
        .runs_systemd = access("/run/systemd/system", F_OK) == 0,
        .slurmd_is_process_1 = sys::read_name(1).value_or("") == "slurmd",
        .sshd_pam = {},
        .health_check_gives_verdict = health_check_gives_verdict(facts),
    };
    store(read_pam_service("/etc/pam.d/sshd", files), facts.machine->sshd_pam, facts);
    facts.programs = examine_programs(facts);
}

}  // namespace cleanstep::rules
