#pragma once

#include <unistd.h>

#include <optional>

#include "common/slurm/reaper.h"
#include "common/sys/proc.h"

namespace cleanstep::slurm {

// For slurmstepd, whose parent is otherwise init. The kernel keeps 15 bytes of a name.
inline std::optional<pid_t> find_own_reaper() {
    const pid_t parent = getppid();
    const bool is_reaper = sys::read_name(parent).value_or("") == std::string_view(reaper_name).substr(0, 15);
    return is_reaper ? std::optional(parent) : std::nullopt;
}

}  // namespace cleanstep::slurm
