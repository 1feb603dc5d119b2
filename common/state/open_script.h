#pragma once

#include <chrono>

#include "common/state/script_log.h"

// An empty file for each prolog or epilog that is running, or that has failed and has yet to be explained.
// Its name says all that the warden needs, which is when to sweep.
namespace cleanstep::state {

inline constexpr const char* open_scripts_subdirectory = "running";

struct OpenScript {
    uint32_t job = 0;
    ScriptKind kind = ScriptKind::prolog;
    int64_t started_ms = 0;          // of its run named all_scripts
    std::chrono::seconds timeout{};  // Slurm's, for each script; zero is none
    bool has_failed = false;

    [[nodiscard]] std::string file_name() const {
        return sys::format("{}.{}.{}.{}{}", job, name_of(kind), started_ms, timeout.count(),
                           has_failed ? ".failed" : "");
    }

    // Early enough for a second look by either timeout.
    [[nodiscard]] std::chrono::milliseconds slow_after(std::chrono::seconds unkillable_timeout) const {
        const bool ends_sooner = timeout.count() != 0 && timeout < unkillable_timeout;
        return std::chrono::milliseconds(ends_sooner ? timeout : unkillable_timeout) / 2;
    }
};

std::optional<OpenScript> parse_open_script(std::string_view file_name);

// These do nothing on a node that has never had a warden.
Result<> begin_open_script(const Directory& state, const OpenScript& script);
Result<> fail_open_script(const Directory& state, const OpenScript& script);
Result<> remove_open_script(const Directory& state, const OpenScript& script);

Result<std::vector<OpenScript>> read_open_scripts(const Directory& state);

// That of the daemon's thread whose child runs the job's SPANK hooks. The kernel keeps 15 bytes.
std::string name_of_hook_thread(uint32_t job, ScriptKind kind);

}  // namespace cleanstep::state
