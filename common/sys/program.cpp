#include "common/sys/program.h"

#include <fcntl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>
#include <cstring>
#include <thread>

#include "common/sys/kernel.h"
#include "common/sys/signals.h"

namespace cleanstep::sys {
namespace {

constexpr int cannot_execute = 127;

std::vector<char*> pointers_to(std::vector<std::string>& strings) {
    std::vector<char*> pointers;
    pointers.reserve(strings.size() + 1);
    for (std::string& string : strings) pointers.push_back(string.data());
    pointers.push_back(nullptr);
    return pointers;
}

}  // namespace

Program::Program(std::string path, std::vector<std::string> arguments, std::vector<std::string> environment,
                 Streams streams)
    : path_(std::move(path)),
      arguments_(std::move(arguments)),
      environment_(std::move(environment)),
      argument_pointers_(pointers_to(arguments_)),
      environment_pointers_(pointers_to(environment_)),
      streams_(streams) {}

void Program::become() const {
    constexpr int first_other = 3;
    // Out of each other's way first: a daemon that has closed its streams gets those numbers for pipes.
    Streams streams = streams_;
    for (int& stream : streams)
        stream = fcntl(stream < 0 ? open("/dev/null", O_RDWR) : stream, F_DUPFD, first_other);
    for (size_t target = 0; target < streams.size(); ++target) {
        if (dup2(streams[target], static_cast<int>(target)) < 0) _exit(cannot_execute);
    }
    close_from(first_other);
    execve(path_.c_str(), argument_pointers_.data(), environment_pointers_.data());
    const char* const cause = std::strerror(errno);
    std::ignore = write(STDERR_FILENO, cause, std::strlen(cause));
    _exit(cannot_execute);
}

Result<pid_t> Program::start_as_group_leader() const {
    const pid_t child = fork();
    if (child < 0) return fail_errno("cannot start {}", printable(path_));
    // On both sides, since either may run first.
    setpgid(child, child);
    if (child == 0) become();
    return child;
}

Result<> Program::start_as_orphan(Session session) const {
    const pid_t middle = fork();
    if (middle < 0) return fail_errno("cannot start {}", printable(path_));
    if (middle == 0) {
        const pid_t orphan = fork();
        if (orphan != 0) _exit(orphan < 0 ? errno : 0);
        if (session == Session::own) setsid();
        unblock_signals();
        become();
    }
    const int status = TRY(reap(middle));
    if (status != 0) return fail_with_cause(WEXITSTATUS(status), "cannot start " + printable(path_));
    return {};
}

Result<int> reap(pid_t child) {
    int status = 0;
    if (TEMP_FAILURE_RETRY(waitpid(child, &status, 0)) != child) {
        return fail_errno("cannot learn how process {} ended", child);
    }
    return status;
}

std::string describe_status(int wait_status) {
    return WIFSIGNALED(wait_status) ? sys::format("signal {}", WTERMSIG(wait_status))
                                    : sys::format("status {}", WEXITSTATUS(wait_status));
}

void end_process_group(pid_t group) {
    if (killpg(group, SIGTERM) != 0) return;
    std::this_thread::sleep_for(std::chrono::milliseconds(10));
    killpg(group, SIGKILL);
}

}  // namespace cleanstep::sys
