#include "common/sys/fd.h"

#include <unistd.h>

#include <algorithm>
#include <array>

namespace cleanstep::sys {

Fd::~Fd() {
    const int saved = errno;
    if (fd_ >= 0) close(fd_);
    errno = saved;
}

Result<Fd> open_at(int directory, const std::string& path, int flags, mode_t mode) {
    Fd fd(static_cast<int>(TEMP_FAILURE_RETRY(openat(directory, path.c_str(), flags | O_CLOEXEC, mode))));
    if (!fd) return fail_errno("cannot open {}", printable(path));
    return fd;
}

Result<Pipe> make_pipe() {
    std::array<int, 2> ends{};
    if (pipe2(ends.data(), O_CLOEXEC) != 0) return fail_errno("cannot make a pipe");
    return Pipe{Fd(ends[0]), Fd(ends[1])};
}

Result<bool> poll_until(std::span<pollfd> fds, Deadline deadline) {
    for (;;) {
        const Deadline now = Clock::now();
        const auto left = std::chrono::nanoseconds(std::max(deadline, now) - now).count();
        const timespec timeout{.tv_sec = left / std::nano::den, .tv_nsec = left % std::nano::den};
        const int ready =
            ppoll(fds.data(), fds.size(), deadline == Deadline::max() ? nullptr : &timeout, nullptr);
        if (ready >= 0) return ready > 0;
        if (errno != EINTR) return fail_errno("cannot poll");
    }
}

Result<bool> poll_until(int fd, short events, Deadline deadline) {
    pollfd one{.fd = fd, .events = events, .revents = 0};
    return poll_until({&one, 1}, deadline);
}

}  // namespace cleanstep::sys
