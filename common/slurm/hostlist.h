#pragma once

#include <optional>
#include <string>

namespace cleanstep::slurm {

// `hosts` is like "gpu[01-16],login". If they are malformed there is no answer, or libslurm exits.
std::optional<bool> hostlist_has(const std::string& hosts, const std::string& host);

}  // namespace cleanstep::slurm
