// Runs a command, and prints two times in ms: from the moment that `litter` printed to the command's
// end, and the whole run.
//
//   stopwatch [--floor | --floor=CGROUP] COMMAND...
//
// With --floor it then ends what the command left, as cheaply as the kernel allows: one kill() of the process
// group and a wait for each exit, or for an empty v2 CGROUP one write to cgroup.kill and a wait for its
// event.
#include <fcntl.h>
#include <poll.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <chrono>
#include <csignal>
#include <cstdio>
#include <cstdlib>
#include <string_view>

namespace {

void write_to(int cgroup, const char* file, char digit) {
    if (write(openat(cgroup, file, O_WRONLY | O_CLOEXEC), &digit, 1) != 1) _exit(2);
}

void kill_and_await(int cgroup) {
    pollfd events{openat(cgroup, "cgroup.events", O_RDONLY), POLLPRI, 0};
    write_to(cgroup, "cgroup.kill", '1');
    std::array<char, 64> text{};
    while (pread(events.fd, text.data(), text.size() - 1, 0) > 0 &&
           !std::string_view(text.data()).starts_with("populated 0"))
        poll(&events, 1, -1);
}

void reap_all() {
    while (wait(nullptr) > 0) {
    }
}

}  // namespace

int main(int argc, char** argv) {
    using Clock = std::chrono::steady_clock;
    using Milliseconds = std::chrono::duration<double, std::milli>;
    const std::string_view option = argc > 1 ? argv[1] : "";
    const bool floor = option.starts_with("--floor");
    const bool in_cgroup = option.starts_with("--floor=");
    const int cgroup = in_cgroup ? open(&option[option.find('=') + 1], O_RDONLY | O_CLOEXEC) : -1;
    char** const command = argv + (floor ? 2 : 1);
    std::array<int, 2> output{};
    if (*command == nullptr || pipe(output.data()) != 0) return 2;
    if (floor) prctl(PR_SET_CHILD_SUBREAPER, 1);

    const Clock::time_point start = Clock::now();
    const pid_t child = fork();
    if (child < 0) return 2;
    if (child == 0) {
        setpgid(0, 0);
        if (in_cgroup) write_to(cgroup, "cgroup.procs", '0');
        dup2(output[1], STDOUT_FILENO);
        for (const int end : output) close(end);
        execvp(*command, command);
        _exit(127);
    }
    close(output[1]);
    int status = 0;
    waitpid(child, &status, 0);
    if (in_cgroup) {
        kill_and_await(cgroup);
    } else if (floor) {
        kill(-child, SIGKILL);
        reap_all();
    }
    const Clock::time_point end = Clock::now();
    reap_all();

    std::array<char, 32> stamp{};
    if (status != 0 || read(output[0], stamp.data(), stamp.size() - 1) < 0) return 1;
    const Clock::time_point task_end(std::chrono::nanoseconds(std::strtoll(stamp.data(), nullptr, 10)));
    std::printf("%.3f %.3f\n", Milliseconds(end - task_end).count(), Milliseconds(end - start).count());
}
