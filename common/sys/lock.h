#pragma once

#include <optional>

#include "common/sys/fd.h"

namespace cleanstep::sys {

// An exclusive flock on an open file or directory.
class Flock {
public:
    // Fails with ETIMEDOUT at the deadline, after at least one try.
    static Result<Flock> acquire(Fd file, Deadline deadline);

    Flock(Flock&&) noexcept = default;
    Flock& operator=(Flock&&) = delete;
    ~Flock();

private:
    explicit Flock(Fd file) : file_(std::move(file)) {}

    Fd file_;
};

// An fcntl lock: children do not inherit it, and it ends when its process closes any descriptor of
// the file or dies. Fails with EAGAIN if another process holds it.
Result<> take_process_lock(int fd);

// The process other than this one that holds that lock, if any. It is 0 for one of another pid namespace.
Result<std::optional<pid_t>> find_lock_holder(int fd);

inline Result<bool> has_process_lock(int fd) {
    return TRY(find_lock_holder(fd)).has_value();
}

// Makes or replaces a file that nobody sees before it has this text and that lock.
Result<Fd> publish_locked_file(int directory, const std::string& name, std::string_view text);

}  // namespace cleanstep::sys
