#pragma once

#include <sys/types.h>

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "common/sys/result.h"

namespace cleanstep::cgroup {

enum class Version { v1 = 1, v2 = 2 };

// How the kernel's two versions differ. What Slurm does differently on each is in step_layout.h.
struct Traits {
    std::string_view name;
    std::string_view folder;  // below CgroupMountpoint
    long magic;
    const char* freezer_file;
    std::string_view frozen;
    std::string_view thawed;
    std::string_view shared_memory_key;  // in memory.stat
    // Then it counts the processes that are stuck in exit, and may have cgroup.kill. Otherwise such a process
    // seems to be in the root cgroup.
    bool has_events;
};

const Traits& traits_of(Version version);

// The hierarchy that tracks processes: the freezer's on v1, the only one on v2.
struct Hierarchy {
    Version version = Version::v2;
    std::string mount;

    [[nodiscard]] const Traits& traits() const { return traits_of(version); }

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

// Names one cgroup well enough for another process to find it again.
struct Location {
    Hierarchy hierarchy;
    std::string directory;   // in the file system
    std::string membership;  // as /proc/PID/cgroup spells it, which differs in a container
    uint64_t inode = 0;      // tells it from a later cgroup at the same path; 0 accepts any

    [[nodiscard]] Location child(std::string_view name) const;
    [[nodiscard]] Location parent() const;
    [[nodiscard]] std::string_view name() const;

    bool operator==(const Location&) const = default;
};

// The cgroup that this process is in.
Result<Location> locate_self(const Hierarchy& hierarchy);

}  // namespace cleanstep::cgroup
