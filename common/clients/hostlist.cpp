#include "common/clients/hostlist.h"

#include <slurm/slurm.h>

#include <cstdlib>

namespace cleanstep::slurm {

std::optional<bool> hostlist_has(const std::string& hosts, const std::string& host) {
    auto* const list = slurm_hostlist_create(hosts.c_str());
    if (list == nullptr) return std::nullopt;
    const bool found = slurm_hostlist_find(list, host.c_str()) >= 0;
    slurm_hostlist_destroy(list);
    return found;
}

std::vector<std::string> expand_hostlist(const std::string& hosts) {
    std::vector<std::string> names;
    auto* const list = slurm_hostlist_create(hosts.c_str());
    if (list == nullptr) return names;
    while (char* const name = slurm_hostlist_shift(list)) {
        names.emplace_back(name);
        std::free(name);
    }
    slurm_hostlist_destroy(list);
    return names;
}

std::string make_hostlist(const std::vector<std::string>& hosts) {
    auto* const list = slurm_hostlist_create(nullptr);
    // With its brackets, a list is never longer than this.
    size_t size = 1;
    for (const std::string& host : hosts) {
        slurm_hostlist_push_host(list, host.c_str());
        size += host.size() + 3;
    }
    std::string text(size, '\0');
    slurm_hostlist_ranged_string(list, text.size(), text.data());
    slurm_hostlist_destroy(list);
    return text.substr(0, text.find('\0'));
}

}  // namespace cleanstep::slurm
