// Whether cgroup.conf and the mounted cgroups suit the plugins that use them.
#include "common/rules/rules.h"

namespace cleanstep::rules {
namespace {

bool is_disabled(const Facts& facts) {
    return facts.cgroup.get("CgroupPlugin").value == "disabled";
}

bool uses_v2(const Facts& facts) {
    const std::string plugin = facts.cgroup.get("CgroupPlugin").value;
    return plugin == "cgroup/v2" || (plugin != "cgroup/v1" && facts.machine->has_cgroup_v2);
}

}  // namespace

Objections cgroup_disabled(const Facts& facts) {
    if (!tracks_with_cgroups(facts) || !is_disabled(facts)) return {};
    return {object_to(facts.cgroup.get("CgroupPlugin"), "The tracker needs cgroups, so slurmd cannot start.",
                      "Write CgroupPlugin=autodetect.")};
}

Objections cgroup_hierarchy(const Facts& facts) {
    if (!facts.machine || !tracks_with_cgroups(facts) || is_disabled(facts)) return {};
    const Machine& machine = *facts.machine;
    const bool will_mount = !machine.has_cgroup_v2 && facts.dialect.mounts_cgroups_on_request &&
                            facts.cgroup.is_enabled("CgroupAutomount");
    if (uses_v2(facts) ? machine.has_cgroup_v2 : machine.has_v1_freezer || will_mount) return {};

    if (machine.has_cgroup_v2 || machine.has_v1_freezer) {
        const char* const mounted = machine.has_cgroup_v2 ? "v2" : "v1";
        return {object_to(facts.cgroup.get("CgroupPlugin"),
                          sys::format("This machine has cgroup {}, so no step can be tracked.", mounted),
                          sys::format("Write CgroupPlugin=cgroup/{}.", mounted))};
    }
    return {
        object_to(facts.cgroup.get("CgroupMountpoint"),
                  "Neither cgroup v2 nor the v1 freezer is mounted there, so no step can be tracked.",
                  machine.freezer_mount
                      ? sys::format("The freezer is mounted at {}: correct CgroupMountpoint in cgroup.conf.",
                                    excerpt(*machine.freezer_mount))
                      : "Mount one, and write CgroupMountpoint=/sys/fs/cgroup or wherever it is.")};
}

Objections shared_freezer(const Facts& facts) {
    if (!facts.machine || tracker_of(facts) != Tracker::stock_cgroup || containing_flag(facts).empty())
        return {};
    if (!facts.slurm.get("JobAcctGatherType").value.ends_with("cgroup")) return {};
    for (const std::string& controller : facts.machine->freezer_controllers) {
        if (controller != "cpuacct" && controller != "memory") continue;
        return {
            object_to(facts.slurm.get("ProctrackType"),
                      sys::format("The freezer shares a mount with {}, so jobacct_gather/cgroup moves the "
                                  "extern step's processes to where this tracker never kills them.",
                                  controller),
                      use_our_tracker)};
    }
    return {};
}

Objections memory_enforcers(const Facts& facts) {
    const bool by_cgroup =
        has_task_plugin(facts, "cgroup") && !is_disabled(facts) &&
        (facts.cgroup.is_enabled("ConstrainRAMSpace") || facts.cgroup.is_enabled("ConstrainSwapSpace"));
    if (!by_cgroup || !facts.slurm.lists("JobAcctGatherParams", "OverMemoryKill")) return {};
    const Setting parameters = facts.slurm.get("JobAcctGatherParams");
    return {object_to(parameters, "task/cgroup limits memory too, and slurmd will not start with both.",
                      sys::format("Write {}.", line_without(parameters, "OverMemoryKill")))};
}

Objections constrain_unused(const Facts& facts) {
    if (has_task_plugin(facts, "cgroup")) return {};
    for (const char* key :
         {"ConstrainRAMSpace", "ConstrainSwapSpace", "ConstrainCores", "ConstrainDevices"}) {
        if (!facts.cgroup.is_enabled(key)) continue;
        return {object_to(
            facts.cgroup.get(key),
            "Only task/cgroup applies the Constrain settings, so jobs run without these limits.",
            sys::format("Write {} in slurm.conf.", line_with(facts.slurm.get("TaskPlugin"), "task/cgroup")))};
    }
    return {};
}

Objections ignore_systemd(const Facts& facts) {
    if (!facts.machine || !facts.machine->runs_systemd || !uses_v2(facts) || is_disabled(facts)) return {};
    if (!facts.cgroup.is_enabled("IgnoreSystemd")) return {};
    return {object_to(facts.cgroup.get("IgnoreSystemd"),
                      "systemd runs here, and may change or remove cgroups that it has not delegated.",
                      "Write IgnoreSystemd=no.")};
}

}  // namespace cleanstep::rules
