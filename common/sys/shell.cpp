#include "common/sys/shell.h"

#include <fcntl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>

#include "common/sys/kernel.h"
#include "common/sys/signals.h"

namespace cleanstep::sys {
namespace {

std::vector<char*> pointers_to(std::vector<std::string>& strings) {
    std::vector<char*> pointers;
    pointers.reserve(strings.size() + 1);
    for (std::string& string : strings) pointers.push_back(string.data());
    pointers.push_back(nullptr);
    return pointers;
}

// Shares the caller's memory until the exec, so it makes system calls and nothing else.
[[noreturn]] void become_shell(std::array<int, 3> streams, char* const* arguments, char* const* environment) {
    constexpr int first_other = 3;
    setsid();
    // Out of each other's way first: a daemon that has closed its streams gets those numbers for pipes.
    for (int& stream : streams)
        stream = fcntl(stream < 0 ? open("/dev/null", O_RDWR) : stream, F_DUPFD, first_other);
    for (size_t target = 0; target < streams.size(); ++target) {
        if (dup2(streams[target], static_cast<int>(target)) < 0) _exit(126);
    }
    close_from(first_other);

    for (int number = 1; number < NSIG; ++number) signal(number, SIG_DFL);
    unblock_signals();
    execve("/bin/sh", arguments, environment);
    _exit(127);
}

// Not posix_spawn, which cannot close the other descriptors before glibc 2.34.
pid_t start_shell(const std::array<int, 3>& streams, char* const* arguments, char* const* environment) {
    const SignalsBlocked while_memory_is_shared;
    const pid_t shell = vfork();
    if (shell == 0) become_shell(streams, arguments, environment);
    return shell;
}

}  // namespace

Result<> run_shell(ShellCall call) {
    const pid_t shell =
        start_shell(call.streams, pointers_to(call.arguments).data(), pointers_to(call.environment).data());
    if (shell < 0) return fail_errno("cannot start /bin/sh");
    int status = -1;
    TEMP_FAILURE_RETRY(waitpid(shell, &status, 0));
    if (status != 0) return fail(EIO, "/bin/sh failed, with wait status {}", status);
    return {};
}

}  // namespace cleanstep::sys
