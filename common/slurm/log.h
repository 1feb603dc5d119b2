#pragma once

#include <string>

#include "common/sys/result.h"

// Slurm's own log, for code that runs inside its daemons. Pass hostile text through sys::printable.
namespace cleanstep::slurm {

// In slurmstepd, the first two reach the job's output too.
enum class LogLevel { error, user, info, debug };

void write_log(LogLevel level, const char* line) noexcept;

template <typename... Args>
void log_error(fmt::format_string<Args...> pattern, Args&&... args) {
    write_log(LogLevel::error, sys::format(pattern, std::forward<Args>(args)...).c_str());
}

template <typename... Args>
void log_info(fmt::format_string<Args...> pattern, Args&&... args) {
    write_log(LogLevel::info, sys::format(pattern, std::forward<Args>(args)...).c_str());
}

template <typename... Args>
void log_debug(fmt::format_string<Args...> pattern, Args&&... args) {
    write_log(LogLevel::debug, sys::format(pattern, std::forward<Args>(args)...).c_str());
}

}  // namespace cleanstep::slurm
