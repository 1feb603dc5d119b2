#include "common/slurm/hostlist.h"

#include <slurm/slurm.h>

namespace cleanstep::slurm {

std::optional<bool> hostlist_has(const std::string& hosts, const std::string& host) {
    auto* const list = slurm_hostlist_create(hosts.c_str());
    if (list == nullptr) return std::nullopt;
    const bool found = slurm_hostlist_find(list, host.c_str()) >= 0;
    slurm_hostlist_destroy(list);
    return found;
}

}  // namespace cleanstep::slurm
