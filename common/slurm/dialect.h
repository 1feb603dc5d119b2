#pragma once

#include <cstdint>
#include <string>
#include <string_view>

namespace cleanstep::slurm {

// Where releases read the same configuration differently.
struct Dialect {
    bool includes_beside_slurm_conf;  // else beside the file that has the Include
    bool mounts_cgroups_on_request;   // CgroupAutomount
    bool job_scripts_beside_slurm_conf;
    bool task_scripts_beside_slurm_conf;
    bool several_job_scripts;  // else the last Prolog or Epilog line counts
    bool unkillable_timeout_follows_messages;
    bool separate_script_timeouts;
    bool has_namespace_type;  // else JobContainerType
};

// `series` is 2411 for 24.11.
constexpr Dialect dialect_of(unsigned series) {
    return {
        .includes_beside_slurm_conf = series >= 2302,
        .mounts_cgroups_on_request = series < 2311,
        .job_scripts_beside_slurm_conf = series >= 2311,
        .task_scripts_beside_slurm_conf = series >= 2511,
        .several_job_scripts = series >= 2405,
        .unkillable_timeout_follows_messages = series >= 2405,
        .separate_script_timeouts = series >= 2505,
        .has_namespace_type = series >= 2511,
    };
}

// As squeue shows a job. `name` is "5_1" or "7+1", and empty for a plain job.
inline std::string shown_job(uint32_t id, std::string_view name) {
    return name.empty() ? std::to_string(id) : std::string(name);
}

// A setting as Slurm holds it, in the spelling of slurm.conf. It is empty if it is not set.
struct Value {
    std::string key;
    std::string value;
};

// Whether a value of ProctrackType is one of our tracker's two names.
constexpr bool is_our_tracker(std::string_view type) {
    return type == "proctrack/lockedcgroup" || type == "proctrack/cgroup_locked";
}

}  // namespace cleanstep::slurm
