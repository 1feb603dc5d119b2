#pragma once

#include <cstdint>
#include <string>
#include <vector>

namespace cleanstep::mounts {

struct Mount {
    std::string point;
    std::string type;    // "nfs4"
    std::string source;  // "filer:/vol"

    bool operator==(const Mount&) const = default;
};

struct MountEntry {
    int id = 0;
    int parent = 0;
    std::string device;  // "0:52"; the same for every bind mount of one file system
    Mount mount;
    bool is_propagated = false;  // it may have been made in another namespace

    [[nodiscard]] bool is_on_fuse_connection(uint32_t connection) const {
        return mount.type.starts_with("fuse") && device == "0:" + std::to_string(connection);
    }

    bool operator==(const MountEntry&) const = default;
};

using MountTable = std::vector<MountEntry>;

// /proc/PID/mountinfo. Malformed lines are left out.
MountTable parse_mount_table(std::string_view text);

const MountEntry* find_mount(const MountTable& table, int id);

// The visible mount that holds an absolute path with no links, "." or ".." in it. Null in a chroot whose
// own mount the table does not list.
const MountEntry* mount_holding(const MountTable& table, std::string_view path);

}  // namespace cleanstep::mounts
