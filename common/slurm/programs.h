#pragma once

#include <string_view>

// What the plugins and the programs in libexec agree on. The reaper includes it, so it must not bring in
// libstdc++, which would double the memory of each one.
namespace cleanstep::slurm {

inline constexpr const char* reaper_name = "cleanstep-reaper";
inline constexpr const char* reaper_path = CLEANSTEP_LIBEXECDIR "/cleanstep-reaper";
inline constexpr const char* holders_name = "cleanstep-holders";
inline constexpr const char* holders_path = CLEANSTEP_LIBEXECDIR "/cleanstep-holders";
inline constexpr const char* relay_name = "cleanstep-relay";
inline constexpr const char* relay_path = CLEANSTEP_LIBEXECDIR "/cleanstep-relay";
inline constexpr const char* timer_hook_path = CLEANSTEP_LIBEXECDIR "/cleanstep-timer";

// Holds our stand-in for Slurm's prep/script, and nothing else.
inline constexpr const char* prep_folder = CLEANSTEP_PREPDIR;

// The reaper's argument. Run as a prolog or epilog it has none, and finds the variables instead.
inline constexpr const char* reaper_step_mode = "step";
inline constexpr const char* reply_file_variable = "CLEANSTEP_REPLY_FILE";
inline constexpr const char* reply_pipe_variable = "CLEANSTEP_REPLY_PIPE";

// How the lines of cleanstep-holders begin.
inline constexpr std::string_view holders_info = "info: ";
inline constexpr std::string_view holders_error = "error: ";
inline constexpr std::string_view holders_release = "release: ";

}  // namespace cleanstep::slurm
