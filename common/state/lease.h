#pragma once

#include <sys/types.h>

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "common/cgroup/location.h"
#include "common/sys/clock.h"

namespace cleanstep::state {

enum class Phase {
    starting,  // the cgroup exists and has no task yet
    running,
    killing,  // SIGKILL has been sent; also the last phase of a step that had survivors
    ending,   // the tasks are gone, and slurmstepd is finishing its output and its reports
};

std::string_view name_of(Phase phase);

// What a slurmstepd records of its run of a step. Its pids are the host's, or 0.
struct Lease {
    int format = 2;
    uint32_t job = 0;
    std::string job_name;  // "5_1" or "7+1"; empty for a plain job, and where Slurm does not tell the step
    std::string step;      // "0", "batch", "extern"
    uid_t user = 0;
    pid_t manager = 0;  // slurmstepd
    uint64_t manager_start_ticks = 0;
    pid_t reaper = 0;
    uint64_t reaper_start_ticks = 0;
    std::string unkillable_program;  // the site's own, which the hook runs
    std::string boot_id;
    int64_t created = 0;      // seconds since 1970
    cgroup::Location cgroup;  // step_S
    Phase phase = Phase::starting;
    sys::Deadline phase_began;
    // When the phase has lasted UnkillableStepTimeout. A running step has none.
    std::optional<sys::Deadline> deadline;

    // "JOB.STEP".
    [[nodiscard]] std::string id() const;

    // As Slurm's tools show it: "5_1.batch".
    [[nodiscard]] std::string shown_id() const;

    // "JOB.STEP@TICKS", since a requeued job repeats its id; in format 1, the id.
    [[nodiscard]] std::string file_name() const;

    [[nodiscard]] bool has_hook() const { return format >= 2; }

    bool operator==(const Lease&) const = default;
};

// Key=Value lines. The text of a lease has the same length in every phase.
std::string to_text(const Lease& lease);
Result<Lease> parse_lease(std::string_view text);

}  // namespace cleanstep::state
