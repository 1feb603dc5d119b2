#include "tools/cleanstep/diagnose/survey.h"

#include <algorithm>
#include <map>

#include "common/sys/proc.h"
#include "tools/cleanstep/diagnose/examine.h"

namespace cleanstep::diagnose {
namespace {

// Lowest first. A zombie leader with live threads is what SIGKILL leaves of a process that is stuck in one
// of them. A thread that is exiting has no memory, and no signal ends its wait, even in state S.
int urgency(const sys::ProcStatus& status) {
    if (status.state == 'Z') return status.threads > 1 ? 0 : 2;
    return status.state == 'D' || !status.resident_kib ? 0 : 1;
}

struct Seen {
    pid_t pid;
    std::string name;
    sys::ProcStatus status;
    size_t namesakes;  // seen before it
};

std::vector<Seen> choose_processes(std::span<const pid_t> pids, sys::Deadline deadline) {
    std::vector<Seen> seen;
    std::map<std::pair<int, std::string>, size_t> tally;
    for (const pid_t pid : pids) {
        if (seen.size() >= max_diagnoses && sys::has_passed(deadline)) break;
        auto name = sys::read_name(pid);
        auto status = sys::read_status(pid);
        if (!name || !status) continue;
        const size_t namesakes = tally[{urgency(*status), *name}]++;
        seen.push_back({pid, *std::move(name), *std::move(status), namesakes});
    }
    std::ranges::stable_sort(seen, {},
                             [](const Seen& one) { return std::pair(urgency(one.status), one.namesakes); });
    seen.resize(std::min(seen.size(), max_diagnoses));
    return seen;
}

std::vector<Evidence> choose_threads(const Seen& process, size_t quota, sys::Deadline deadline) {
    std::vector<Evidence> threads;
    for (const pid_t id : sys::list_threads(process.pid).value_or(std::vector<pid_t>{})) {
        if (threads.size() >= quota && sys::has_passed(deadline)) break;
        auto status = sys::read_status(process.pid, id);
        if (!status || (id == process.pid && status->state == 'Z' && status->threads > 1)) continue;
        Evidence& evidence = threads.emplace_back();
        evidence.id = id;
        evidence.status = *std::move(status);
    }
    std::stable_partition(threads.begin(), threads.end(),
                          [](const Evidence& thread) { return urgency(thread.status) == 0; });
    threads.resize(std::min(threads.size(), quota));
    return threads;
}

}  // namespace

std::vector<Subject> survey(std::span<const pid_t> pids, sys::Deadline deadline) {
    const sys::Deadline halfway = sys::from_now((deadline - sys::Clock::now()) / 2);
    const std::vector<Seen> chosen = choose_processes(pids, halfway);
    std::vector<Subject> subjects;
    for (const Seen& process : chosen) {
        std::vector<Evidence> threads = choose_threads(process, max_probed_threads / chosen.size(), deadline);
        if (threads.empty()) continue;
        const sys::ProcStatus status =
            threads.front().status;  // a zombie leader's own says nothing of memory
        subjects.push_back({{.pid = process.pid,
                             .parent = status.parent,
                             .name = process.name,
                             .user = status.user,
                             .tracer = status.tracer,
                             .dumping_core = status.dumping_core,
                             .resident_kib = status.resident_kib.value_or(0),
                             .cpus = status.cpus,
                             .memory_nodes = status.memory_nodes,
                             .threads = {}},
                            std::move(threads)});
    }
    return subjects;
}

}  // namespace cleanstep::diagnose
