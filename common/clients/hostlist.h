#pragma once

#include <optional>
#include <string>
#include <vector>

namespace cleanstep::slurm {

// `hosts` is like "gpu[01-16],login". If they are malformed there is no answer, or libslurm exits.
std::optional<bool> hostlist_has(const std::string& hosts, const std::string& host);

std::vector<std::string> expand_hostlist(const std::string& hosts);

// "n[1-3,7]", in the order given.
std::string make_hostlist(const std::vector<std::string>& hosts);

}  // namespace cleanstep::slurm
