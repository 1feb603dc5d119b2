#include "common/cgroup/hierarchy.h"

#include <linux/magic.h>
#include <sys/vfs.h>
#include <unistd.h>

#include <algorithm>

#include "common/sys/proc.h"

namespace cleanstep::cgroup {
namespace {

// A line of /proc/PID/cgroup.
struct Entry {
    std::vector<std::string_view> controllers;
    std::string_view path;
};

Result<Entry> find_entry(std::string_view text, Version version) {
    for (const std::string_view line : sys::split(text, '\n')) {  // id:controllers:path
        const size_t first = line.find(':');
        const size_t second = line.find(':', first + 1);
        if (second == std::string_view::npos) continue;
        Entry entry{sys::split(line.substr(first + 1, second - first - 1), ','), line.substr(second + 1)};
        const bool is_ours = version == Version::v2 ? line.starts_with("0::")
                                                    : std::ranges::count(entry.controllers, "freezer") > 0;
        if (is_ours) return entry;
    }
    return fail(EINVAL, "the kernel lists no {} cgroup", version == Version::v2 ? "v2" : "freezer");
}

}  // namespace

Hierarchy hierarchy_below(const std::string& mountpoint, Version version) {
    return {version, version == Version::v2 ? mountpoint : mountpoint + "/freezer"};
}

bool is_mounted(const Hierarchy& hierarchy) {
    struct statfs file_system {};
    return statfs(hierarchy.mount.c_str(), &file_system) == 0 &&
           file_system.f_type ==
               (hierarchy.version == Version::v2 ? CGROUP2_SUPER_MAGIC : CGROUP_SUPER_MAGIC);
}

Result<Hierarchy> find_hierarchy(const std::string& mountpoint) {
    for (const Version version : {Version::v2, Version::v1}) {
        if (Hierarchy hierarchy = hierarchy_below(mountpoint, version); is_mounted(hierarchy))
            return hierarchy;
    }
    if (access(mountpoint.c_str(), F_OK) != 0) {
        return fail_errno("no cgroups at CgroupMountpoint {}", sys::printable(mountpoint));
    }
    const std::string freezer = hierarchy_below(mountpoint, Version::v1).mount;
    return fail(ENOTSUP, "the cgroup v1 freezer is not mounted at {}: see `cleanstep check`",
                sys::printable(freezer));
}

std::vector<std::string> list_freezer_controllers() {
    const std::string text = sys::read_proc_file(getpid(), "cgroup").value_or("");
    const Entry entry = find_entry(text, Version::v1).value_or(Entry{});
    return {entry.controllers.begin(), entry.controllers.end()};
}

Result<std::string> parse_membership(std::string_view text, Version version) {
    return std::string(TRY(find_entry(text, version)).path);
}

Result<std::string> read_membership(pid_t pid, Version version) {
    return parse_membership(TRY(sys::read_proc_file(pid, "cgroup")), version);
}

}  // namespace cleanstep::cgroup
