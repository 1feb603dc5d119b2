#include "tools/cleanstep/views/advice.h"

#include <algorithm>

namespace cleanstep::tool {
namespace {

using diagnose::Cause;

// None of the commands may touch the mount: they would hang as well.
std::string for_network(std::string_view subsystem) {
    if (subsystem == "nfs") {
        return "Look for \"not responding\" in dmesg, and ask the server with rpcinfo -T tcp SERVER nfs.";
    }
    if (subsystem == "lustre") {
        return "Look for LustreError in dmesg, and for a target that is not FULL in "
               "lctl get_param '*.*.state' | grep current_state.";
    }
    if (subsystem == "gpfs") return "Look at mmdiag --waiters and mmhealth node show.";
    return "Look at dmesg, the file server and the network between.";
}

std::string for_process(const diagnose::Diagnosis& process) {
    switch (process.cause()) {
        case Cause::network_file_system:
            return for_network(process.threads.front().subsystem) +
                   " Keep ls and df off the mount: they hang too.";
        case Cause::fuse:
            return "Look at the program that serves the FUSE mount. Ending it, or umount -f, fails every "
                   "call that waits, and loses unwritten data.";
        case Cause::gpu_driver:
            return "Look for GPU errors in dmesg (Xid lines, for NVIDIA). A GPU that is in use can seldom be "
                   "reset, so expect a reboot.";
        case Cause::network_driver:
            return "Look for errors of the adapter or its firmware in dmesg, and at ibstat. Expect a reboot.";
        case Cause::local_file_system:
            return "Look for I/O errors in dmesg, and check the disk and whether the file system is frozen.";
        case Cause::core_dump:
            return "Let the core dump finish. If that is common here, limit the size of cores or raise "
                   "UnkillableStepTimeout.";
        case Cause::traced:
            return sys::format("End the debugger or tracer{}, which keeps the process from exiting.",
                               process.tracer == 0 ? "" : sys::format(" (pid {})", process.tracer));
        case Cause::frozen:
            return sys::format("Thaw the cgroup that /proc/{}/cgroup names, and those above it.",
                               process.pid);
        case Cause::freeing_memory:
            return "Wait while the kernel frees the memory. If that is common here, raise "
                   "UnkillableStepTimeout.";
        case Cause::lock:
            return "Find who holds the lock with lslocks, here or on another client of that file system.";
        case Cause::stopped:
            return sys::format("It is continued once its job has ended. To do that now, run kill -CONT {}.",
                               process.pid);
        case Cause::deadlock:
            return "It is killed once its job has ended and it has stayed so for UnkillableStepTimeout. Send "
                   "the stacks to whoever maintains the code that they name.";
        case Cause::plugin:
            return sys::format(
                "See what the plugin waits for. It may be at work, so it is left alone; kill -KILL {} ends "
                "it.",
                process.pid);
        case Cause::slurm:
            return "Slurm waits there for the step's other nodes, for a reader of its output, or for the "
                   "controller.";
        case Cause::unknown:
            break;
    }
    return "Look at dmesg, and send the kernel stack to the vendor of the code that it names.";
}

std::string for_node(const state::Incident& incident) {
    if (incident.trouble == state::Trouble::abandoned) {
        return "Look in slurmd's log and in dmesg for why slurmstepd died; the OOM killer is one cause.";
    }
    if (incident.closed_ms)
        return "The incident is over. If the node is still drained, cleanstep nodes says why.";
    if (incident.cleared_ms)
        return "The hang is over. If the node is still drained, cleanstep nodes says why.";
    if (incident.trouble == state::Trouble::slow)
        return "No fault is known, so cleanstep drains nothing for it.";
    if (incident.trouble == state::Trouble::stalled_manager)
        return "If Slurm has drained the node for it, the node returns once slurmstepd has ended.";
    if (incident.trouble == state::Trouble::containers) {
        return sys::format(
            "See whether dockerd answers: docker ps --filter label=cleanstep.job={0}. The node returns once "
            "the containers are gone. If Docker has been removed, remove containers/{0}.* from the state "
            "folder.",
            incident.lease.job);
    }
    if (incident.script) return "The node returns by itself if the script goes on and succeeds.";
    return sys::format(
        "If the processes never exit, only a reboot removes them. Do not resume {} before they are gone.",
        sys::printable(incident.node));
}

}  // namespace

std::vector<std::string> advise(const state::Incident& incident,
                                std::span<const diagnose::Diagnosis> processes) {
    // Once the processes are gone, so is the need to act on them, and their pids may be others'.
    if (incident.cleared_ms || incident.closed_ms) return {for_node(incident)};
    std::vector<std::string> advice;
    std::vector<Cause> covered;
    for (const diagnose::Diagnosis& process : processes) {
        // Beside a known cause, a process with none is most often waiting for the one that has it.
        const bool may_be_healthy = incident.trouble == state::Trouble::slow;
        if (process.cause() == Cause::unknown && (!advice.empty() || may_be_healthy)) continue;
        if (std::ranges::count(covered, process.cause()) > 0) continue;
        covered.push_back(process.cause());
        advice.push_back(for_process(process));
    }
    advice.push_back(for_node(incident));
    return advice;
}

}  // namespace cleanstep::tool
