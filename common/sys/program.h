#pragma once

#include <array>
#include <string>
#include <vector>

#include "common/sys/result.h"

namespace cleanstep::sys {

// A program to run, laid out beforehand so that a child of a threaded process need not allocate.
class Program {
public:
    // Its standard input, output and error; -1 is /dev/null.
    using Streams = std::array<int, 3>;

    // `arguments` begin with argv[0].
    Program(std::string path, std::vector<std::string> arguments, std::vector<std::string> environment,
            Streams streams);
    Program(const Program&) = delete;
    Program& operator=(const Program&) = delete;

    // Replaces the calling process, which keeps no descriptor but the streams. If it cannot, it says why on
    // the program's standard error and exits with 127.
    [[noreturn]] void become() const;

    // In a process group of its own. Not posix_spawn, which would hang with the program's file system.
    Result<pid_t> start_as_group_leader() const;

    // As nobody's child, so that it leaves no zombie, and with no signal blocked.
    enum class Session { callers, own };
    Result<> start_as_orphan(Session session) const;

private:
    std::string path_;
    std::vector<std::string> arguments_;
    std::vector<std::string> environment_;
    std::vector<char*> argument_pointers_;
    std::vector<char*> environment_pointers_;
    Streams streams_;
};

// Blocks until the child has ended, and yields its wait status.
Result<int> reap(pid_t child);

// "status 3" or "signal 9".
std::string describe_status(int wait_status);

// As Slurm ends what a script leaves in its process group: SIGTERM, and SIGKILL 10 ms later.
void end_process_group(pid_t group);

}  // namespace cleanstep::sys
