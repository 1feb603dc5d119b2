#include "common/sys/disposable.h"

#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <csignal>

#include "common/sys/file.h"
#include "common/sys/kernel.h"
#include "common/sys/signals.h"

namespace cleanstep::sys {
namespace {

constexpr int output_fd = 3;
// Well above a whole history as JSON.
constexpr size_t largest_output = size_t{512} << 20;

void keep_only(int output) {
    dup2(output, output_fd);
    const int null = open("/dev/null", O_RDWR);
    for (int stream = 0; stream < output_fd; ++stream) dup2(null, stream);
    close_from(output_fd + 1);
}

// SIGALRM's default action is fatal, so it also ends a killable wait in the kernel.
void die_after(Deadline deadline) {
    signal(SIGALRM, SIG_DFL);
    unblock_signals();
    const auto left = std::chrono::ceil<std::chrono::seconds>(deadline - Clock::now()).count();
    alarm(static_cast<unsigned>(std::max<int64_t>(left, 0)) + 1);
}

[[noreturn]] void work_as_orphan(const std::function<void(int)>& work, int output,
                                 Deadline deadline) noexcept {
    keep_only(output);
    const pid_t worker = fork();
    if (worker == 0) {
        die_after(deadline);
        work(output_fd);
    }
    _exit(worker < 0 ? errno : 0);
}

Result<DisposableOutput> collect(int input, Deadline deadline) {
    std::string text;
    std::array<char, 65536> chunk;
    while (TRY(poll_until(input, POLLIN, deadline))) {
        const ssize_t count = TEMP_FAILURE_RETRY(read(input, chunk.data(), chunk.size()));
        if (count < 0) return fail_errno("cannot read from a helper process");
        if (count == 0) return DisposableOutput{std::move(text), false};
        text.append(chunk.data(), static_cast<size_t>(count));
        if (text.size() > largest_output) return fail(EFBIG, "a helper process wrote too much");
    }
    return DisposableOutput{std::move(text), true};
}

}  // namespace

Result<DisposableOutput> run_disposable(const std::function<void(int output)>& work, Deadline deadline) {
    Pipe pipe = TRY(make_pipe());
    const pid_t middle = fork();
    if (middle < 0) return fail_errno("cannot start a helper process");
    if (middle == 0) work_as_orphan(work, pipe.write_end.get(), deadline);
    pipe.write_end = Fd();
    int status = 0;
    TEMP_FAILURE_RETRY(waitpid(middle, &status, 0));
    if (status != 0) return fail_with_cause(WEXITSTATUS(status), "cannot start a helper process");
    return collect(pipe.read_end.get(), deadline);
}

}  // namespace cleanstep::sys
