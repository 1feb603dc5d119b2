#include "common/mounts/fuse.h"

#include <sys/mount.h>
#include <sys/stat.h>

#include "common/sys/file.h"

namespace cleanstep::mounts {

std::vector<FuseConnection> list_fuse_connections(uid_t user) {
    std::vector<FuseConnection> connections;
    for (const std::string& name :
         sys::list_directory(AT_FDCWD, fuse_control).value_or(std::vector<std::string>{})) {
        const std::string folder = sys::format("{}/{}", fuse_control, name);
        const auto id = sys::parse_number<uint32_t>(name);
        struct stat status {};
        if (!id || stat(folder.c_str(), &status) != 0 || status.st_uid != user) continue;
        const auto read = [&](const char* file) {
            return sys::parse_number<uint32_t>(
                       sys::trim(sys::read_file(AT_FDCWD, folder + file).value_or("")))
                .value_or(0);
        };
        // The kernel lifts this limit as it ends a connection, and nobody can set it that high.
        connections.push_back(
            {*id, status.st_mtime, read("/max_background") == UINT32_MAX, read("/waiting") != 0});
    }
    return connections;
}

Result<> abort_fuse_connection(uint32_t id) {
    return unless_gone(sys::write_file(AT_FDCWD, sys::format("{}/{}/abort", fuse_control, id), "1"));
}

void mount_fuse_control() {
    mount("fusectl", fuse_control, "fusectl", MS_NOSUID | MS_NODEV | MS_NOEXEC, nullptr);
}

}  // namespace cleanstep::mounts
