#pragma once

#include <sys/types.h>

#include <string>
#include <string_view>
#include <vector>

#include "common/sys/result.h"

namespace cleanstep::cgroup {

enum class Version { v1 = 1, v2 = 2 };

// The hierarchy that tracks processes: the freezer's on v1, the only one on v2.
struct Hierarchy {
    Version version = Version::v2;
    std::string mount;

    bool operator==(const Hierarchy&) const = default;
};

// The default of Slurm's CgroupMountpoint.
inline constexpr const char* usual_mountpoint = "/sys/fs/cgroup";

// Where Slurm looks for it, given CgroupMountpoint. It looks nowhere else.
Hierarchy hierarchy_below(const std::string& mountpoint, Version version);
bool is_mounted(const Hierarchy& hierarchy);

// Whichever of the two is mounted.
Result<Hierarchy> find_hierarchy(const std::string& mountpoint);

// The v1 freezer and the controllers that share its hierarchy.
std::vector<std::string> list_freezer_controllers();

// The path for that hierarchy in the text of /proc/PID/cgroup.
Result<std::string> parse_membership(std::string_view text, Version version);

// Also takes the id of a thread. On v1 the kernel answers "/" for one that is exiting.
Result<std::string> read_membership(pid_t pid, Version version);

}  // namespace cleanstep::cgroup
