// Files, locks and processes, on the real kernel.
#include <sys/mount.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <csignal>

#include "common/sys/disposable.h"
#include "common/sys/file.h"
#include "common/sys/lock.h"
#include "common/sys/proc.h"
#include "common/sys/process.h"
#include "tests/testbed/must.h"
#include "tests/testbed/processes.h"
#include "tests/testbed/system_calls.h"

namespace cleanstep::sys {
namespace {

using namespace std::chrono_literals;
using namespace testbed;

Fd open_scratch() {
    return must(open_at(AT_FDCWD, "/run/scratch", O_RDWR | O_CREAT));
}

ISOLATED_TEST(File, ErrorsNameThePathPrintably) {
    const auto missing = read_file(AT_FDCWD, "/run/no\nsuch");
    ASSERT_FALSE(missing);
    EXPECT_TRUE(missing.error().is_gone());
    EXPECT_EQ(missing.error().message, "cannot open /run/no\\x0asuch: No such file or directory");
    EXPECT_EQ(code_of(write_file(AT_FDCWD, "/run/none", "x")), ENOENT);
}

ISOLATED_TEST(File, ReadingStopsAtTheLimit) {
    const std::string text(20'000, 'x');
    must(replace_file(AT_FDCWD, "/run/file", text));
    EXPECT_EQ(must(read_file(AT_FDCWD, "/run/file", text.size())), text);
    EXPECT_EQ(code_of(read_file(AT_FDCWD, "/run/file", text.size() - 1)), EFBIG);
    EXPECT_EQ(code_of(read_file(AT_FDCWD, "/dev/zero", 1 << 20)), EFBIG);
}

ISOLATED_TEST(File, AFailedReplacementKeepsTheOldTextAndLeavesNothing) {
    must_call(mount("tmpfs", "/run", "tmpfs", 0, "size=128k"), "mount");
    umask(077);
    must(replace_file(AT_FDCWD, "/run/file", "old", 0644));
    EXPECT_EQ(code_of(replace_file(AT_FDCWD, "/run/file", std::string(1 << 20, 'x'))), ENOSPC);
    EXPECT_EQ(must(read_file(AT_FDCWD, "/run/file")), "old");
    EXPECT_EQ(must(list_directory(AT_FDCWD, "/run")), std::vector<std::string>{"file"});
    struct stat status {};
    stat("/run/file", &status);
    EXPECT_EQ(status.st_mode & 0777, 0644U);
}

ISOLATED_TEST(File, ALargeDirectoryIsListedWhole) {
    for (int number = 0; number < 1000; ++number) mkdir(sys::format("/run/{}", number).c_str(), 0700);
    const Fd file = open_scratch();
    EXPECT_EQ(must(list_directory(AT_FDCWD, "/run")).size(), 1001U);
    EXPECT_EQ(must(list_directory(AT_FDCWD, "/run", Entries::directories)).size(), 1000U);
}

ISOLATED_TEST(Fd, ClosesOnExecAndOnceWithoutChangingErrno) {
    const auto before = open_descriptors();
    {
        Fd first = open_scratch();
        EXPECT_EQ(fcntl(first.get(), F_GETFD), FD_CLOEXEC);
        first = open_scratch();
        const Fd moved(std::move(first));
        const Fd not_open(1000);
        errno = EDOM;
    }
    EXPECT_EQ(errno, EDOM);
    EXPECT_EQ(open_descriptors(), before);
}

ISOLATED_TEST(Fd, PollingOutlastsASignal) {
    int interruptions = 2;
    const Deadline deadline = from_now(20ms);
    intercept([&](const SystemCall&) { return interruptions-- > 0 ? EINTR : 0; },
              [&] { EXPECT_FALSE(must(poll_until(-1, POLLIN, deadline))); });
    EXPECT_TRUE(has_passed(deadline));
    EXPECT_TRUE(must(poll_until(open_scratch().get(), POLLIN, Deadline::min())));
}

TEST(Backoff, EndsAtItsDeadline) {
    const Deadline deadline = from_now(20ms);
    for (Backoff backoff(deadline); backoff.pause();) continue;
    EXPECT_TRUE(has_passed(deadline));
}

ISOLATED_TEST(Flock, ExcludesAndIsFreedThoughAChildSharesIt) {
    {
        const Flock held = must(Flock::acquire(open_scratch(), Clock::now()));
        spawn();
        EXPECT_EQ(code_of(Flock::acquire(open_scratch(), from_now(10ms))), ETIMEDOUT);
    }
    EXPECT_TRUE(Flock::acquire(open_scratch(), Clock::now()));
}

ISOLATED_TEST(ProcessLock, EndsWithItsHolderThoughAChildLives) {
    const Fd file = open_scratch();
    const pid_t holder = spawn([&] {
        must(take_process_lock(file.get()));
        spawn();
    });
    EXPECT_TRUE(must(has_process_lock(file.get())));
    EXPECT_EQ(code_of(take_process_lock(file.get())), EAGAIN);
    kill(holder, SIGKILL);
    waitpid(holder, nullptr, 0);
    EXPECT_FALSE(must(has_process_lock(file.get())));
}

void expect_handles_to_work(bool with_pidfds) {
    for (const pid_t pid : {-1, 0}) EXPECT_EQ(code_of(Process::open(pid)), EINVAL);
    EXPECT_TRUE(Process::open(30000).error().is_gone());

    const pid_t child = spawn();
    const uint64_t start = must(read_stat(child)).start_ticks;
    EXPECT_EQ(code_of(Process::open(child, start + 1)), ESRCH);
    const Process process = must(Process::open(child, start));
    EXPECT_EQ(process.pidfd() >= 0, with_pidfds);
    must(process.signal(SIGUSR1));
    EXPECT_TRUE(was_sent(child, SIGUSR1));
    EXPECT_FALSE(must(process.await_exit(from_now(5ms))));
    must(process.signal(SIGKILL));
    EXPECT_TRUE(must(process.await_exit(generous_deadline())));

    const pid_t successor = reuse_pid(child);
    must(process.signal(SIGKILL));
    EXPECT_TRUE(must(process.await_exit(Clock::now())));
    EXPECT_TRUE(is_untouched(successor));

    const Process leader = must(Process::open(spawn_zombie_leader()));
    EXPECT_FALSE(must(leader.await_exit(from_now(5ms))));
    must(leader.signal(SIGKILL));
    EXPECT_TRUE(must(leader.await_exit(generous_deadline())));
}

ISOLATED_TEST(Process, StaysBoundToOneProcess) {
    expect_handles_to_work(true);
}

ISOLATED_TEST(Process, DoesSoWithoutPidfds) {
    disable_system_call(SYS_pidfd_open, ENOSYS);
    disable_system_call(SYS_pidfd_send_signal, ENOSYS);
    expect_handles_to_work(false);
}

ISOLATED_TEST(Process, DoesSoWhereAContainerForbidsThem) {
    disable_system_call(SYS_pidfd_open, EPERM);
    expect_handles_to_work(false);
}

ISOLATED_TEST(Proc, ListsProcessesThreadsAndChildren) {
    const pid_t child = spawn_zombie_leader();
    EXPECT_EQ(must(list_processes()), (std::vector{1, getpid(), child}));
    EXPECT_GE(must(list_threads(child)).size(), 2U);
    EXPECT_EQ(must(list_children(getpid(), gettid())), std::vector{child});
    EXPECT_EQ(must(read_status(child)).parent, getpid());
    EXPECT_EQ(must(read_boot_id()).size(), 36U);
}

ISOLATED_TEST(Disposable, IsNoChildAndHoldsNoDescriptorOfOurs) {
    const Fd ours = open_scratch();
    const auto list_descriptors = [](const Send& send) {
        for (const auto& [fd, target] : open_descriptors()) send(target.substr(0, target.find(':')));
        return Result<>{};
    };
    const Answer answer = must(run_disposable(list_descriptors, generous_deadline()));
    EXPECT_EQ(answer.parts, (std::vector<std::string>{"/dev/null", "/memfd", "/dev/null", "pipe"}));
    EXPECT_FALSE(answer.failure);
    EXPECT_EQ(waitpid(-1, nullptr, WNOHANG), -1);
}

ISOLATED_TEST(Disposable, WhatWasSentOrPrintedOutlivesAFailureOrAnExit) {
    const std::vector<std::string> parts{"", std::string(100000, '\0'), "a\nb"};
    for (const int code : {EACCES, ECHILD}) {
        const auto work = [&](const Send& send) -> Result<> {
            std::ranges::for_each(parts, send);
            TRY(write_all(STDOUT_FILENO, "words"));
            if (code == ECHILD) _exit(0);
            return fail(code, "why");
        };
        const Answer answer = must(run_disposable(work, generous_deadline()));
        EXPECT_EQ(answer.parts, parts);
        EXPECT_EQ(answer.printed, "words");
        EXPECT_TRUE(answer.has_failed_with(code));
    }
}

ISOLATED_TEST(Disposable, AHangIsAbandonedAndThenEndsItself) {
    EXPECT_FALSE(ask_disposable(pause, 10ms));
    EXPECT_TRUE(eventually([] { return must(list_processes()).size() == 2; }));
}

}  // namespace
}  // namespace cleanstep::sys
