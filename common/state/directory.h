#pragma once

#include <sys/types.h>

#include <string>
#include <string_view>
#include <vector>

#include "common/sys/lock.h"

namespace cleanstep::state {

// <SlurmdSpoolDir>/cleanstep/<NodeName>. Its records say what to kill, so only root may write there.
class Directory {
public:
    static std::string path_for(std::string_view spool, std::string_view node);

    // Both refuse a directory that another user owns or can write.
    static Result<Directory> create(const std::string& spool, const std::string& node);
    static Result<Directory> open(const std::string& path);

    [[nodiscard]] const std::string& path() const { return path_; }
    [[nodiscard]] int fd() const { return fd_.get(); }

    // Makes it if need be.
    Result<sys::Fd> subdirectory(const std::string& name) const;

    // The sorted names in it, without unfinished files. None if it does not exist.
    Result<std::vector<std::string>> list(const std::string& subdirectory) const;

    // Held while the cgroups of one of this user's steps are made or removed, and while a sweep checks a
    // lease and kills. It is per user because on v1 a user's jobs share a parent. Never wait for a process
    // or the controller while holding it.
    Result<sys::Flock> lock_user(uid_t user, sys::Deadline deadline) const;

private:
    Directory(std::string path, sys::Fd fd) : path_(std::move(path)), fd_(std::move(fd)) {}

    std::string path_;
    sys::Fd fd_;
};

}  // namespace cleanstep::state
