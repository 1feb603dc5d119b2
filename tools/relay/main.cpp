// cleanstep-relay JOB USER GROUP [OTHER_GROUP...]
//
// Stands between one step and dockerd, to learn which containers the job starts. slurmstepd runs it at the
// step's first call, with the listening socket as its input and the job's record as its output.
#include <grp.h>
#include <sys/socket.h>
#include <unistd.h>

#include <csignal>
#include <cstdio>
#include <span>
#include <thread>

#include "tools/relay/connection.h"

namespace cleanstep::relay {
namespace {

constexpr size_t first_other_group = 3;

// Only after the program was executed, so that the user cannot trace it and reach the record.
Result<> become_user(uid_t user, gid_t group, std::span<const gid_t> other_groups) {
    // A thread of slurmstepd's may have dropped root for a moment.
    if (seteuid(getuid()) != 0 || setgroups(other_groups.size(), other_groups.data()) != 0 ||
        setgid(group) != 0 || setuid(user) != 0 || chdir("/") != 0) {
        return fail_errno("cannot become user {}", user);
    }
    return {};
}

Result<> run(std::span<char*> arguments) {
    std::vector<uint32_t> numbers;
    for (const char* const argument : arguments) {
        if (const auto number = sys::parse_number<uint32_t>(argument)) numbers.push_back(*number);
    }
    if (numbers.size() != arguments.size() || numbers.size() < first_other_group)
        return fail(EINVAL, "cleanstep-relay is for task/reaper to start: see task_reaper(8)");
    TRY(become_user(numbers[1], numbers[2], std::span(numbers).subspan(first_other_group)));
    signal(SIGPIPE, SIG_IGN);

    for (;;) {
        sys::Fd client(accept4(STDIN_FILENO, nullptr, nullptr, SOCK_CLOEXEC));
        // slurmstepd shuts the socket down when the step ends.
        if (!client && (errno == EINVAL || errno == ENOTSOCK)) return {};
        if (!client) std::this_thread::sleep_for(std::chrono::milliseconds(100));
        if (client) serve_in_background(std::move(client), numbers[0]);
    }
}

}  // namespace
}  // namespace cleanstep::relay

int main(int argc, char** argv) {
    const auto outcome = cleanstep::relay::run({argv + 1, argv + argc});
    if (!outcome) std::fprintf(stderr, "%s\n", outcome.error().message.c_str());
    // Other threads are still at work.
    _exit(outcome ? EXIT_SUCCESS : EXIT_FAILURE);
}
