#pragma once

#include <string>
#include <vector>

#include "common/state/directory.h"
#include "common/state/lease.h"

// What happened to one step that did not end as it should. Only the sweep writes these.
namespace cleanstep::state {

enum class Trouble {
    unkillable,       // a process outlived SIGKILL by UnkillableStepTimeout
    blocked_manager,  // slurmstepd is blocked in the kernel, and the job has ended
    abandoned,        // slurmstepd died; by itself this drains nothing
};

std::string_view name_of(Trouble trouble);

struct Event {
    int64_t time_ms = 0;  // since 1970
    std::string text;     // printable, such as "drained the node: ..."

    bool operator==(const Event&) const = default;
};

struct Incident {
    Trouble trouble = Trouble::unkillable;
    std::string node;
    Lease lease;  // the step, as last seen: job, step, user, slurmstepd, cgroup
    int64_t opened_ms = 0;
    std::optional<int64_t> cleared_ms;  // the step's processes and cgroups were gone
    std::optional<int64_t> closed_ms;   // the node's fate was settled too
    std::string summary;                // printable: "/data (nfs4 filer:/vol) blocks python3"
    std::string diagnosis;              // a JSON document of common/diagnose; empty if there is none
    bool drained = false;               // the node has been drained in this incident's name
    std::string outcome;                // once closed: "returned to service", "stays drained: ..."
    std::vector<Event> timeline;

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

// A closed incident moves to the history, which keeps the newest `kept_incidents`.
Result<> save_incident(const Directory& state, const Incident& incident);
inline constexpr size_t kept_incidents = 200;

}  // namespace cleanstep::state
