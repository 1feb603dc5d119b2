#include "tools/cleanstep/views/report.h"

#include <algorithm>
#include <cctype>

#include "tools/cleanstep/diagnose/summary.h"
#include "tools/cleanstep/views/advice.h"
#include "tools/cleanstep/views/footprint.h"
#include "tools/cleanstep/views/incidents.h"
#include "tools/cleanstep/views/words.h"

namespace cleanstep::tool {
namespace {

using diagnose::Diagnosis;
using diagnose::Thread;
using sys::printable;

const char* in_words(state::Trouble trouble) {
    if (trouble == state::Trouble::unkillable) return "a process outlived SIGKILL";
    if (trouble == state::Trouble::blocked_manager) return "slurmstepd was blocked after its job had ended";
    if (trouble == state::Trouble::stalled_manager) return "slurmstepd did not finish";
    if (trouble == state::Trouble::blocked_script) return "it was blocked on a mount or device";
    if (trouble == state::Trouble::containers) return "its containers could not be killed";
    return trouble == state::Trouble::slow ? "it is slow" : "slurmstepd died";
}

void add_overview(const state::Incident& incident, const UserNames& names, Page& page) {
    std::string subject = incident.subject();
    subject.front() = static_cast<char>(std::toupper(subject.front()));
    page.heading(sys::format("{} on {}: {}", subject, printable(incident.node), in_words(incident.trouble)));
    const std::string outcome = incident.outcome.empty() ? "" : "; " + incident.outcome;
    std::vector<Row> rows{{"Cause", {incident.summary, incident.closed_ms ? Style::plain : Style::bad}},
                          {"State", std::string(progress_of(incident)) + outcome},
                          {"Opened", local_time(incident.opened_ms, "%F %T %z")}};
    if (!incident.script) rows.push_back({"User", names.at(incident.lease.user)});
    if (incident.job && !incident.job->end.empty()) rows.push_back({"Job", "ended as " + incident.job->end});
    if (incident.is_of_step()) rows.push_back({"Cgroup", printable(incident.lease.cgroup.directory)});
    page.table(rows, 2);
}

void add_timeline(const state::Incident& incident, Page& page) {
    const auto is_on_first_day = [&](const state::Event& event) {
        return local_time(event.time_ms, "%F") == local_time(incident.opened_ms, "%F");
    };
    const char* const pattern = std::ranges::all_of(incident.timeline, is_on_first_day) ? "%T" : "%F %T";
    std::vector<Row> rows;
    rows.reserve(incident.timeline.size());
    for (const state::Event& event : incident.timeline) {
        rows.push_back(
            {sys::format("{}.{:03}", local_time(event.time_ms, pattern), event.time_ms % 1000), event.text});
    }
    page.heading("Timeline");
    page.table(rows, 2);
}

// Each process below its parent, if that is among them.
void add_tree(const std::vector<Diagnosis>& processes, const UserNames& names, Page& page) {
    std::vector<Row> rows;
    std::set<pid_t> shown;
    const auto add = [&](const auto& add_child, const Diagnosis& process, size_t depth) -> void {
        if (!shown.insert(process.pid).second) return;
        const std::string branch =
            depth == 0 ? "" : std::string(3 * (std::min<size_t>(depth, 4) - 1), ' ') + "`- ";
        rows.push_back({std::to_string(process.pid), std::to_string(process.parent), names.at(process.user),
                        std::string(name_of(process.cause())), branch + printable(process.name)});
        for (const Diagnosis& child : processes) {
            if (child.parent == process.pid) add_child(add_child, child, depth + 1);
        }
    };
    for (const Diagnosis& process : processes) {
        if (std::ranges::count(processes, process.parent, &Diagnosis::pid) == 0) add(add, process, 0);
    }
    for (const Diagnosis& process : processes) add(add, process, 0);  // reused pids can form a ring
    page.heading("Processes");
    page.table({"PID", "PARENT", "USER", "CAUSE", "NAME"}, std::move(rows), 2);
}

// Threads that wait in the same place, across processes.
struct Wait {
    const Diagnosis* process;
    const Thread* thread;
    size_t others;
};

std::vector<Wait> group_waits(const std::vector<Diagnosis>& processes) {
    std::vector<Wait> waits;
    for (const Diagnosis& process : processes) {
        for (const Thread& thread : process.threads) {
            const auto same = std::ranges::find_if(
                waits, [&](const Wait& wait) { return wait.thread->waits_like(thread); });
            if (same != waits.end()) {
                same->others += thread.count;
            } else {
                waits.push_back({&process, &thread, std::max<size_t>(thread.count, 1) - 1});
            }
        }
    }
    return waits;
}

void add_wait(const Wait& wait, Page& page) {
    const Thread& thread = *wait.thread;
    page.heading(sys::format("Thread {} of {} (pid {}){}", thread.id, printable(wait.process->name),
                             wait.process->pid,
                             wait.others == 0 ? "" : sys::format(", and {} more like it", wait.others)));
    std::vector<Row> rows;
    const auto add = [&](const char* label, const std::string& value) {
        if (!value.empty()) rows.push_back({label, value});
    };
    add("State", printable(thread.state + (thread.wait_channel.empty() ? "" : " in " + thread.wait_channel)));
    add("Tracer", wait.process->tracer == 0 ? "" : sys::format("pid {}", wait.process->tracer));
    add("Call", printable(thread.system_call));
    add("File", printable(thread.file));
    add("Mount", thread.mount ? diagnose::describe(*thread.mount) : "");
    const char* label = thread.mount ? "Or, by a link" : "Could be";
    for (const diagnose::Mount& candidate : thread.candidates)
        add(std::exchange(label, ""), diagnose::describe(candidate));
    label = "Stack";
    for (const std::string& frame : thread.stack) add(std::exchange(label, ""), printable(frame));
    label = "User stack";
    for (const std::string& frame : thread.user_stack) add(std::exchange(label, ""), printable(frame));
    if (thread.stack.empty() && thread.user_stack.empty()) add("Stack", "not available");
    page.table(rows, 2);
}

void add_footprint(const Footprint& footprint, Page& page) {
    std::vector<Row> rows{{"CPUs", footprint.cpus}};
    if (!footprint.cores.empty()) {
        rows.push_back({"Cores", sys::format("{} ({} of {})", footprint.cores, footprint.core_count,
                                             footprint.cores_on_node)});
        rows.push_back({"NUMA nodes", footprint.numa_nodes});
    }
    if (footprint.resident_kib > 0)
        rows.push_back({"Memory", sys::size_in_words(footprint.resident_kib) + " resident"});
    page.heading("Tied up");
    page.table(rows, 2);
}

}  // namespace

void lay_out_report(const state::Incident& incident, Page& page) {
    const std::vector<Diagnosis>& processes = incident.processes;
    std::set<uid_t> users{incident.lease.user};
    for (const Diagnosis& process : processes) users.insert(process.user);
    const UserNames names = name_users(users);

    add_overview(incident, names, page);
    add_timeline(incident, page);
    if (!processes.empty()) {
        add_tree(processes, names, page);
        for (const Wait& wait : group_waits(processes)) add_wait(wait, page);
        if (calls_for_drain(incident.trouble)) add_footprint(measure_footprint(processes), page);
    }
    std::vector<Row> rows;
    for (std::string& advice : advise(incident, processes)) rows.push_back({"-", std::move(advice)});
    page.heading("What to try");
    page.table(rows, 2);
}

}  // namespace cleanstep::tool
