// The part of machine.h that talks to dockerd.
#include <algorithm>

#include "common/cgroup/dying.h"
#include "common/clients/docker.h"
#include "common/sys/file.h"
#include "tools/cleanstep/sweep/machine.h"

namespace cleanstep::sweep {
namespace {

// dockerd lists a container only once it runs, but answers for one that is starting when that is over.
Result<std::vector<docker::Container>> find_running(const state::Claims& claims, sys::Deadline deadline) {
    const std::set<std::string> listed = TRY(docker::list_running(deadline));
    std::vector<docker::Container> running;
    for (const auto& [id, claim] : claims) {
        if (claim.is_answered && !listed.contains(id)) continue;
        auto container = docker::inspect(id, deadline);
        if (!container && container.error().code != ENOENT) return Failure(container.error());
        if (container && container->is_running) running.push_back(*std::move(container));
    }
    return running;
}

uint64_t measure_kib(const docker::Container& container) {
    uint64_t kib = 0;
    for (const pid_t pid : list_family({container.pid}))
        kib += sys::read_status(pid).value_or(sys::ProcStatus{}).anonymous_kib;
    return kib;
}

// Every cgroup driver puts the container's id in the path.
Result<std::vector<pid_t>> list_dying_in(const state::Claims& claims) {
    std::vector<pid_t> pids;
    for (const cgroup::Dying& dying : TRY(cgroup::list_dying(cgroup::Version::v2))) {
        const std::string memberships =
            sys::read_proc_file(dying.pid, "cgroup").value_or("") + dying.membership;
        const auto is_in = [&](const auto& claim) {
            return memberships.find(claim.first) != std::string::npos;
        };
        if (std::ranges::any_of(claims, is_in)) pids.push_back(dying.pid);
    }
    return pids;
}

}  // namespace

Result<ContainerOutcome> kill_containers(const state::Claims& claims, sys::Deadline deadline) {
    ContainerOutcome outcome;
    auto running = find_running(claims, deadline);
    if (running && !running->empty()) {
        for (const docker::Container& container : *running) {
            if (container.pid > 0) outcome.processes.push_back(container.pid);
            outcome.killed.push_back(
                {container.id, container.name, container.pid > 0 ? measure_kib(container) : 0});
        }
        const Result<> sent = docker::kill_all(*running, deadline);
        const sys::Deadline for_last_look = std::max(deadline, sys::from_now(std::chrono::seconds(1)));
        running = sent ? find_running(claims, for_last_look) : Failure(sent.error());
    }
    if (!running) {
        outcome.obstacle = "dockerd does not answer";
        outcome.details = running.error().message;
    } else if (!running->empty()) {
        outcome.obstacle =
            "dockerd cannot kill the container " + sys::printable(running->front().name.substr(0, 64));
    }
    // On cgroup v1 only its parent tells whose a process is that is stuck in exit.
    outcome.processes =
        keep_dying(list_family(outcome.obstacle.empty() ? std::vector<pid_t>{} : outcome.processes));
    for (const pid_t pid : TRY(list_dying_in(claims))) {
        if (std::ranges::count(outcome.processes, pid) == 0) outcome.processes.push_back(pid);
    }
    return outcome;
}

}  // namespace cleanstep::sweep
