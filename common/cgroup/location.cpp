#include "common/cgroup/location.h"

#include <linux/magic.h>
#include <sys/vfs.h>
#include <unistd.h>

#include <algorithm>

#include "common/sys/file.h"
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
    return fail(EINVAL, "the kernel lists no {} cgroup", traits_of(version).name);
}

std::string without_last_part(const std::string& path) {
    return path.substr(0, path.rfind('/'));
}

bool lists_self(const std::string& directory) {
    std::vector<pid_t> pids;
    sys::append_pids(sys::read_file(AT_FDCWD, directory + "/cgroup.procs").value_or(""), '\n', pids);
    return std::ranges::count(pids, getpid()) > 0;
}

}  // namespace

const Traits& traits_of(Version version) {
    static constexpr Traits v1{"freezer", "/freezer", CGROUP_SUPER_MAGIC, "freezer.state",
                               "FROZEN",  "THAWED",   "total_shmem ",     false};
    static constexpr Traits v2{"v2", "", CGROUP2_SUPER_MAGIC, "cgroup.freeze", "1", "0", "shmem ", true};
    return version == Version::v1 ? v1 : v2;
}

Hierarchy hierarchy_below(const std::string& mountpoint, Version version) {
    return {version, mountpoint + std::string(traits_of(version).folder)};
}

bool is_mounted(const Hierarchy& hierarchy) {
    struct statfs file_system {};
    return statfs(hierarchy.mount.c_str(), &file_system) == 0 &&
           file_system.f_type == hierarchy.traits().magic;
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

Location Location::child(std::string_view name) const {
    return {hierarchy, sys::format("{}/{}", directory, name), sys::format("{}/{}", membership, name)};
}

Location Location::parent() const {
    return {hierarchy, without_last_part(directory), without_last_part(membership)};
}

std::string_view Location::name() const {
    return std::string_view(directory).substr(directory.rfind('/') + 1);
}

Result<Location> locate_self(const Hierarchy& hierarchy) {
    const std::string membership = TRY(read_membership(getpid(), hierarchy.version));
    // In a container the mount shows only part of the hierarchy, so the path has parts to spare.
    for (size_t start = 0; start != std::string::npos; start = membership.find('/', start + 1)) {
        const std::string directory = hierarchy.mount + membership.substr(start);
        if (lists_self(directory)) return Location{hierarchy, directory, membership};
    }
    return fail(ENOENT, "cgroup {} is not below {}", sys::printable(membership),
                sys::printable(hierarchy.mount));
}

}  // namespace cleanstep::cgroup
