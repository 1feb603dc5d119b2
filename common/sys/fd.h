#pragma once

#include <fcntl.h>
#include <poll.h>

#include <span>
#include <string>
#include <utility>

#include "common/sys/clock.h"
#include "common/sys/result.h"

namespace cleanstep::sys {

// Owns one file descriptor.
class Fd {
public:
    Fd() = default;
    explicit Fd(int fd) : fd_(fd) {}
    Fd(Fd&& other) noexcept : fd_(std::exchange(other.fd_, -1)) {}
    Fd& operator=(Fd&& other) noexcept {
        std::swap(fd_, other.fd_);
        return *this;
    }
    ~Fd();

    [[nodiscard]] int get() const { return fd_; }
    explicit operator bool() const { return fd_ >= 0; }

private:
    int fd_ = -1;
};

// Always close-on-exec. `directory` may be AT_FDCWD.
Result<Fd> open_at(int directory, const std::string& path, int flags, mode_t mode = 0600);

inline Result<Fd> open_directory(int directory, const std::string& path) {
    return open_at(directory, path, O_RDONLY | O_DIRECTORY);
}

struct Pipe {
    Fd read_end;
    Fd write_end;
};

// Close-on-exec too.
Result<Pipe> make_pipe();

// True once a descriptor is ready, false at the deadline. Deadline::max() waits for ever.
Result<bool> poll_until(std::span<pollfd> fds, Deadline deadline);
Result<bool> poll_until(int fd, short events, Deadline deadline);

}  // namespace cleanstep::sys
