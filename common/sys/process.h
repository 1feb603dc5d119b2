#pragma once

#include <sys/types.h>

#include <cstdint>

#include "common/sys/fd.h"
#include "common/sys/process.h"

namespace cleanstep::sys {

// A handle on one process, which a later owner of its pid cannot be mistaken for. Open it first,
// then check through /proc that it is the one you mean, then signal it.
class Process {
public:
    static Result<Process> open(pid_t pid);

    // Fails with ESRCH if the pid now names a process that started at another time.
    static Result<Process> open(pid_t pid, uint64_t start_ticks);

    [[nodiscard]] pid_t pid() const { return pid_; }

    // Becomes readable when the process has exited. -1 on a kernel without pidfds.
    [[nodiscard]] int pidfd() const { return is_pidfd_ ? handle_.get() : -1; }

    // Signalling a process that is gone succeeds.
    Result<> signal(int number) const;

    // True once every thread has exited, reaped or not; false at the deadline.
    Result<bool> await_exit(Deadline deadline) const;

private:
    Process(pid_t pid, Fd handle, bool is_pidfd)
        : pid_(pid), handle_(std::move(handle)), is_pidfd_(is_pidfd) {}

    [[nodiscard]] Result<bool> is_running_in_proc() const;

    pid_t pid_;
    Fd handle_;  // a pidfd, or else /proc/PID, which also stays bound to this process
    bool is_pidfd_;
};

// Sends SIGKILL, and has a thread free the process's memory alongside its own exit (process_mrelease,
// Linux 5.15), which nearly halves the time that a large one takes to go. Does not wait for that thread,
// since it blocks while the process is stuck with its address space locked.
Result<> kill_and_release_memory(Process process);

}  // namespace cleanstep::sys
