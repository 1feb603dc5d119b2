#pragma once

#include <string>
#include <vector>

#include "common/slurm/dialect.h"
#include "common/state/directory.h"
#include "common/state/lease.h"
#include "common/state/script_log.h"
#include "tools/cleanstep/diagnose/diagnosis.h"

// What happened to one step, prolog or epilog that did not end as it should. Only the sweep writes these.
namespace cleanstep::state {

enum class Trouble {
    unkillable,       // a process outlived SIGKILL by UnkillableStepTimeout
    blocked_manager,  // slurmstepd is blocked in the kernel, and the job has ended
    abandoned,        // slurmstepd died; by itself this drains nothing
    stalled_manager,  // slurmstepd is held up outside the kernel; only Slurm's timer drains for that
    blocked_script,   // a prolog or epilog has been blocked on a mount or device for UnkillableStepTimeout
    containers,       // the job has ended, and its Docker containers may live on
    slow,             // no fault is known, and the record goes when the wait is over
};

constexpr bool calls_for_drain(Trouble trouble) {
    return trouble == Trouble::unkillable || trouble == Trouble::blocked_manager ||
           trouble == Trouble::blocked_script || trouble == Trouble::containers;
}

// Whether a node that is drained stays so while it lasts.
constexpr bool concerns_node(Trouble trouble) {
    return calls_for_drain(trouble) || trouble == Trouble::stalled_manager;
}

std::string_view name_of(Trouble trouble);

struct Event {
    int64_t time_ms = 0;  // since 1970
    std::string text;     // printable, such as "drained the node: ..."

    bool operator==(const Event&) const = default;
};

// For how long a thread has been seen in one and the same wait.
struct Standstill {
    std::string wait;  // names the thread and the wait; empty if there is none
    uint64_t wakeups = 0;
    int64_t since_ms = 0;
    int64_t seen_ms = 0;

    bool operator==(const Standstill&) const = default;
};

// As the controller knew the job. Printable.
struct JobFacts {
    std::string name;  // "5_1" or "7+1"; empty for a plain job
    std::optional<uid_t> user;
    std::string end;  // "CANCELLED"; empty while it runs

    bool operator==(const JobFacts&) const = default;
};

struct Incident {
    Trouble trouble = Trouble::unkillable;
    std::string node;
    Lease lease;  // the step, as last seen: job, step, user, slurmstepd, cgroup
    // The script that runs or has failed, with the start of the job's whole prolog or epilog. The lease then
    // has only the job, the boot and, as its step, the kind of script.
    std::optional<ScriptRun> script;
    int64_t opened_ms = 0;
    std::optional<int64_t> cleared_ms;           // the step's processes and cgroups were gone
    std::optional<int64_t> closed_ms;            // the node's fate was settled too
    std::string summary;                         // printable: "/data (nfs4 filer:/vol) blocks python3"
    std::vector<diagnose::Diagnosis> processes;  // the most telling first
    bool drained = false;                        // the node has been drained in this incident's name
    std::string outcome;                         // once closed: "returned to service", "stays drained: ..."
    std::vector<Event> timeline;
    Standstill standstill;
    int64_t next_look_ms = 0;  // for one that is slow
    bool asked_for_reboot = false;
    std::optional<JobFacts> job;  // once the controller has been asked
    bool is_in_history = false;

    [[nodiscard]] diagnose::Cause cause() const { return cause_of(processes); }

    // Otherwise the lease has no slurmstepd and no cgroup.
    [[nodiscard]] bool is_of_step() const { return !script && trouble != Trouble::containers; }

    [[nodiscard]] std::string_view job_name() const {
        return job && !job->name.empty() ? job->name : lease.job_name;
    }

    // As Slurm's tools show it.
    [[nodiscard]] std::string shown_job() const { return slurm::shown_job(lease.job, job_name()); }

    // "step 812.batch", or "epilog /etc/slurm/epilog of job 812". Printable.
    [[nodiscard]] std::string subject() const {
        if (trouble == Trouble::containers) return "Docker for job " + shown_job();
        return script ? describe(*script)
                      : sys::format("step {}.{}", shown_job(), sys::printable(lease.step));
    }

    // "OPENED_MS-JOB.STEP", also the name of its file without ".json".
    [[nodiscard]] std::string id() const { return sys::format("{}-{}", opened_ms, lease.id()); }

    bool operator==(const Incident&) const = default;
};

std::string to_json(const Incident& incident);
Result<Incident> parse_incident(std::string_view text);

struct FoundIncident {
    std::string path;           // below the state directory
    Result<Incident> incident;  // an error if the file is damaged
};

// Oldest first.
Result<std::vector<FoundIncident>> read_open_incidents(const Directory& state);
Result<std::vector<FoundIncident>> read_incidents(const Directory& state);

// A closed incident moves to the history, which keeps the newest `kept_incidents`. One that was only slow
// is removed.
Result<> save_incident(const Directory& state, const Incident& incident);
inline constexpr size_t kept_incidents = 200;

}  // namespace cleanstep::state
