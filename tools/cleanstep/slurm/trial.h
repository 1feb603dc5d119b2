#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "common/slurm/dialect.h"
#include "common/sys/result.h"

// Lets libslurm read a configuration. It exits on a bad one, so this happens in a process apart.
namespace cleanstep::slurm {

struct Trial {
    std::optional<std::vector<Value>> values;  // none if Slurm refused
    std::string log;                           // hostile text
};

// The name that Slurm's log has for the text given to try_slurm_conf().
inline constexpr std::string_view trial_file = "/proc/self/fd/0";

// The text must have no Include: Slurm waits a minute for a missing one, and crashes on a cycle.
Result<Trial> try_slurm_conf(std::string_view text);

// The cgroup.conf beside this file. It yields no values.
Result<Trial> try_cgroup_conf(const std::string& slurm_conf);

}  // namespace cleanstep::slurm
