// Whether the machine's PAM, init and processors agree with slurm.conf.
#include <algorithm>

#include "common/rules/rules.h"

namespace cleanstep::rules {
namespace {

const PamLine* find_pam(const Facts& facts, std::string_view module) {
    if (!facts.machine) return nullptr;
    const auto found = std::ranges::find(facts.machine->sshd_pam, module, &PamLine::module);
    return found == facts.machine->sshd_pam.end() ? nullptr : &*found;
}

const PamLine* find_adoption(const Facts& facts) {
    return find_pam(facts, "pam_slurm_adopt.so");
}

Objections adoption_needs(const Facts& facts, const char* key, const char* item, const char* otherwise) {
    const PamLine* const adoption = find_adoption(facts);
    if (adoption == nullptr) return {};
    const Setting list = facts.slurm.get(key);
    return {object_to(
        list,
        sys::format("pam_slurm_adopt ({}) needs {}, or {}.", adoption->place.describe(), item, otherwise),
        sys::format("Write {}.", line_with(list, item)))};
}

bool differs(unsigned configured, unsigned actual) {
    return configured != 0 && actual != 0 && configured != actual;
}

bool has_layout(const Topology& configured, const Topology& hardware) {
    const bool is_flat = configured.sockets == hardware.cpus;  // Slurm accepts a socket for each CPU
    return is_flat || (!differs(configured.sockets, hardware.sockets) &&
                       !differs(configured.cores_per_socket, hardware.cores_per_socket) &&
                       !differs(configured.threads_per_core, hardware.threads_per_core));
}

bool redefines_sockets(const Facts& facts) {
    return facts.slurm.lists("SlurmdParameters", "l3cache_as_socket") ||
           facts.slurm.lists("SlurmdParameters", "numa_node_as_socket");
}

std::string describe(const Topology& topology) {
    if (topology.sockets == 0) return sys::format("CPUs={}", topology.cpus);
    return sys::format("CPUs={} Sockets={} CoresPerSocket={} ThreadsPerCore={}", topology.cpus,
                       topology.sockets, topology.cores_per_socket, topology.threads_per_core);
}

}  // namespace

Objections adopt_contain(const Facts& facts) {
    if (!containing_flag(facts).empty()) return {};
    return adoption_needs(facts, "PrologFlags", "Contain", "there is no extern step to adopt a login into");
}

Objections adopt_task_cgroup(const Facts& facts) {
    if (has_task_plugin(facts, "cgroup")) return {};
    return adoption_needs(facts, "TaskPlugin", "task/cgroup", "logins run outside their job's limits");
}

Objections adopt_systemd(const Facts& facts) {
    const PamLine* const systemd = find_pam(facts, "pam_systemd.so");
    if (systemd == nullptr || find_adoption(facts) == nullptr) return {};
    return {{systemd->place, systemd->module,
             "It moves a login out of the job that pam_slurm_adopt put it in, so the login outlives the job.",
             "Put # before this line."}};
}

Objections shared_shm(const Facts& facts) {
    const bool is_namespace = facts.dialect.has_namespace_type;
    const auto is_private = [&](const char* key) {
        const std::string type = facts.slurm.get(key).value;
        return type.ends_with("tmpfs") || type.ends_with("linux");
    };
    if (is_private("JobContainerType") || is_private("NamespaceType")) return {};
    return {object_to(facts.slurm.get(is_namespace ? "NamespaceType" : "JobContainerType"),
                      "Jobs share /dev/shm, so the files that a cancelled job leaves there keep their "
                      "memory. cleanstep reports them, and deletes none.",
                      sys::format("To give each job its own, write {} and PrologFlags=Contain, and set "
                                  "BasePath in job_container.conf.",
                                  is_namespace ? "NamespaceType=namespace/tmpfs"
                                               : "JobContainerType=job_container/tmpfs"))};
}

Objections no_init(const Facts& facts) {
    if (!facts.machine || !facts.machine->slurmd_is_process_1) return {};
    return {{{},
             "slurmd is process 1",
             "It does not reap orphans, so every finished slurmstepd stays a zombie.",
             "Start it under an init, such as tini."}};
}

Objections node_topology(const Facts& facts) {
    if (!facts.node || facts.slurm.lists("SlurmdParameters", "config_overrides")) return {};
    const Topology& configured = facts.node->configured;
    const Topology& hardware = facts.node->hardware;
    const unsigned cpus =
        configured.cpus != 0 ? configured.cpus
                             : configured.sockets * configured.cores_per_socket * configured.threads_per_core;
    const bool has_too_few = cpus > hardware.cpus;
    if (!has_too_few && (redefines_sockets(facts) || has_layout(configured, hardware))) return {};
    return {object_to(facts.node->setting,
                      has_too_few ? "This machine has fewer CPUs, so Slurm will drain the node."
                                  : "This machine has another layout, so Slurm may drain the node or bind "
                                    "tasks to the wrong CPUs.",
                      sys::format("Write {} for it.", describe(hardware)))};
}

}  // namespace cleanstep::rules
