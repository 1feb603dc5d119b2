// cleanstep-reaper. One runs above every slurmstepd, so it uses the C library alone.
#include <fcntl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <charconv>
#include <csignal>
#include <cstdio>
#include <cstdlib>
#include <cstring>

#include "common/slurm/programs.h"

namespace {

using namespace cleanstep;

// -1, which stands for any child, if the kernel does not tell.
pid_t find_oldest_child() {
    std::array<char, 16> text{};
    const int children = open("/proc/thread-self/children", O_RDONLY);
    pid_t oldest = -1;
    if (read(children, text.data(), text.size()) > 0) std::from_chars(text.begin(), text.end(), oldest);
    close(children);
    return oldest;
}

// It starts as slurmstepd's parent and as a subreaper, so the step's orphans come to it.
int reap_step() {
    // The kernel then reaps each as it exits, so none counts against its user's process limit as a zombie.
    signal(SIGCHLD, SIG_IGN);
    sigset_t none;
    sigemptyset(&none);
    sigprocmask(SIG_SETMASK, &none, nullptr);
    while (waitpid(-1, nullptr, WNOHANG) > 0) {
    }
    // A wait for any child would wake at the exit of each orphan, and go through all the others.
    waitpid(find_oldest_child(), nullptr, 0);
    while (wait(nullptr) > 0 || errno == EINTR) {
    }
    return EXIT_SUCCESS;
}

bool write_whole(int fd, const char* text, size_t size) {
    return write(fd, text, size) == static_cast<ssize_t>(size);
}

// Slurm has run it as a prolog or epilog. The plugin wants the environment in a file, and word on a pipe.
bool hand_over_environment(const char* file_path, const char* pipe_path) {
    const int file = open(file_path, O_WRONLY | O_NONBLOCK);
    // Only a file in memory has seals. A slurmd that has just executed itself anew has some other one there.
    if (fcntl(file, F_GET_SEALS) < 0) return false;
    for (char** variable = environ; *variable != nullptr; ++variable) {
        if (!write_whole(file, *variable, std::strlen(*variable) + 1)) return false;
    }
    return write_whole(open(pipe_path, O_WRONLY), "!", 1);
}

}  // namespace

int main(int argc, char** argv) {
    if (argc == 2 && std::strcmp(argv[1], slurm::reaper_step_mode) == 0) return reap_step();
    const char* const file = std::getenv(slurm::reply_file_variable);
    const char* const pipe = std::getenv(slurm::reply_pipe_variable);
    if (argc != 1 || file == nullptr || pipe == nullptr) {
        std::fputs("cleanstep-reaper is for task/reaper to start: see task_reaper(8)\n", stderr);
        return EXIT_FAILURE;
    }
    if (hand_over_environment(file, pipe)) return EXIT_SUCCESS;
    std::perror("cleanstep-reaper cannot hand over the environment");
    return EXIT_FAILURE;
}
