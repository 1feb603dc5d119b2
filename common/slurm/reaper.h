#pragma once

#include <unistd.h>

#include <optional>
#include <string_view>

#include "common/sys/proc.h"

// What the plugins and the program cleanstep-reaper agree on.
namespace cleanstep::slurm {

inline constexpr const char* reaper_path = CLEANSTEP_LIBEXECDIR "/cleanstep-reaper";
inline constexpr const char* reaper_name = "cleanstep-reaper";

// Holds our stand-in for Slurm's prep/script, and nothing else.
inline constexpr const char* prep_folder = CLEANSTEP_PREPDIR;

// Its first argument. Run as a prolog or epilog it has none, and finds the variable instead.
inline constexpr const char* reaper_step_mode = "step";
inline constexpr const char* reaper_holders_mode = "holders";
inline constexpr const char* reaper_reply_variable = "CLEANSTEP_REPLY";

// How the lines of the holders mode begin.
inline constexpr std::string_view reaper_info = "info: ";
inline constexpr std::string_view reaper_error = "error: ";
inline constexpr std::string_view reaper_release = "release: ";

// For slurmstepd, whose parent is otherwise init. The kernel keeps 15 bytes of a name.
inline std::optional<pid_t> find_own_reaper() {
    const pid_t parent = getppid();
    const bool is_reaper = sys::read_name(parent).value_or("") == std::string_view(reaper_name).substr(0, 15);
    return is_reaper ? std::optional(parent) : std::nullopt;
}

}  // namespace cleanstep::slurm
