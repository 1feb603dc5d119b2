#include "common/sys/process.h"

#include <sys/syscall.h>
#include <unistd.h>

#include <csignal>

#include "common/sys/file.h"
#include "common/sys/proc.h"

// The headers of Enterprise Linux 8 predate it. The number is the same on x86-64, Arm and POWER.
#ifndef SYS_pidfd_open
#define SYS_pidfd_open 434
#endif
#include <atomic>
#include <memory>
#include <thread>

#ifndef SYS_process_mrelease
#define SYS_process_mrelease 448
#endif

namespace cleanstep::sys {

Result<Process> Process::open(pid_t pid) {
    if (pid <= 0) return fail(EINVAL, "{} is not a process id", pid);
    Fd pidfd(static_cast<int>(syscall(SYS_pidfd_open, pid, 0)));
    if (pidfd) return Process(pid, std::move(pidfd), true);
    // EINVAL: the pid is being released, or now names a thread.
    if (errno == EINVAL) errno = ESRCH;
    // A container's seccomp filter answers EPERM where an old kernel answers ENOSYS.
    if (errno != ENOSYS && errno != EPERM) return fail_errno("cannot open process {}", pid);
    return Process(pid, TRY(open_directory(AT_FDCWD, sys::format("/proc/{}", pid))), false);
}

Result<Process> Process::open(pid_t pid, uint64_t start_ticks) {
    Process process = TRY(open(pid));
    if (TRY(read_stat(pid)).start_ticks != start_ticks) return fail(ESRCH, "pid {} was reused", pid);
    return process;
}

Result<> Process::signal(int number) const {
    if (!is_pidfd_ && !TRY(is_running_in_proc())) return {};
    const long sent =
        is_pidfd_ ? syscall(SYS_pidfd_send_signal, handle_.get(), number, nullptr, 0) : kill(pid_, number);
    if (sent != 0 && errno != ESRCH) return fail_errno("cannot send signal {} to process {}", number, pid_);
    return {};
}

Result<bool> Process::await_exit(Deadline deadline) const {
    if (is_pidfd_) return poll_until(handle_.get(), POLLIN, deadline);
    Backoff backoff(deadline);
    while (TRY(is_running_in_proc())) {
        if (!backoff.pause()) return false;
    }
    return true;
}

Result<bool> Process::is_running_in_proc() const {
    const auto status = read_file(handle_.get(), "status");
    if (!status && status.error().is_gone()) return false;
    if (!status) return Failure(status.error());
    return !TRY(parse_status(*status)).has_process_exited();
}

Result<> kill_and_release_memory(Process process) {
    if (process.pidfd() < 0) return process.signal(SIGKILL);
    struct Victim {
        Process process;
        std::atomic<bool> has_had_its_turn = false;
    };
    const std::shared_ptr<Victim> victim(new Victim{std::move(process)});
    try {
        // The thread sends the signal itself, and wakes nobody else: microseconds later, the memory is out of
        // the call's reach.
        std::thread([victim] {
            std::ignore = victim->process.signal(SIGKILL);
            victim->has_had_its_turn = true;
            syscall(SYS_process_mrelease, victim->process.pidfd(), 0);
        }).detach();
    } catch (const std::system_error&) {
        victim->has_had_its_turn = true;
    }
    for (Backoff backoff(from_now(std::chrono::milliseconds(20)));
         !victim->has_had_its_turn && backoff.pause();) {
    }
    return victim->process.signal(SIGKILL);
}

}  // namespace cleanstep::sys
