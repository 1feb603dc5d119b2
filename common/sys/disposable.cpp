#include "common/sys/disposable.h"

#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <csignal>
#include <mutex>

#include "common/sys/file.h"
#include "common/sys/kernel.h"
#include "common/sys/signals.h"

namespace cleanstep::sys {
namespace {

using Work = std::function<Result<>(const Send&)>;

constexpr int pipe_fd = 3;
// Well above a whole history as JSON.
constexpr size_t largest_answer = size_t{512} << 20;

// The worker's pid comes first, then the parts, and then the end with any error's message.
struct Header {
    enum class Kind { worker, part, end } kind;
    int number;  // the pid, or the error's code
    size_t size;
};

void keep_only(int pipe, int printed) {
    // Out of each other's way first: a daemon that has closed its streams gets those numbers for files.
    const int null = open("/dev/null", O_RDWR);
    std::array kept{null, printed, null, pipe};
    for (int& fd : kept) fd = fcntl(fd, F_DUPFD, pipe_fd + 1);
    for (size_t target = 0; target < kept.size(); ++target) dup2(kept.at(target), static_cast<int>(target));
    close_from(pipe_fd + 1);
}

// SIGALRM's default action is fatal, so it also ends a killable wait in the kernel.
void die_after(Deadline deadline) {
    signal(SIGALRM, SIG_DFL);
    unblock_signals();
    const auto left = std::chrono::ceil<std::chrono::seconds>(deadline - Clock::now()).count();
    alarm(static_cast<unsigned>(std::max<int64_t>(left, 0)) + 1);
}

Result<> stopping_exceptions(const Work& work, const Send& send) {
    try {
        return work(send);
    } catch (const std::exception& exception) {
        return fail(EINVAL, "{}", printable(exception.what()));
    }
}

void work_and_tell(const Work& work) {
    std::mutex writing;
    const auto write = [&](Header::Kind kind, int number, std::string_view text) {
        const std::lock_guard lock(writing);
        std::ignore = write_all(pipe_fd, to_part(Header{kind, number, text.size()}).append(text));
    };
    write(Header::Kind::worker, getpid(), "");
    const Result<> outcome =
        stopping_exceptions(work, [&](std::string_view part) { write(Header::Kind::part, 0, part); });
    write(Header::Kind::end, outcome ? 0 : outcome.error().code, outcome ? "" : outcome.error().message);
}

[[noreturn]] void work_as_orphan(const Work& work, int pipe, int printed, Deadline deadline) noexcept {
    keep_only(pipe, printed);
    const pid_t worker = fork();
    if (worker == 0) {
        die_after(deadline);
        work_and_tell(work);
    }
    _exit(worker < 0 ? errno : 0);
}

// False at the deadline.
Result<bool> read_to_the_end(int pipe, std::string& bytes, Deadline deadline) {
    std::array<char, 4096> chunk;
    while (TRY(poll_until(pipe, POLLIN, deadline))) {
        const ssize_t count = TEMP_FAILURE_RETRY(read(pipe, chunk.data(), chunk.size()));
        if (count < 0) return fail_errno("cannot read from a helper process");
        if (count == 0) return true;
        bytes.append(chunk.data(), static_cast<size_t>(count));
        if (bytes.size() > largest_answer) return fail(EFBIG, "a helper process wrote too much");
    }
    return false;
}

void take_in(std::string_view bytes, Answer& answer) {
    while (bytes.size() >= sizeof(Header)) {
        const auto header = from_part<Header>(bytes);
        bytes.remove_prefix(sizeof header);
        if (header.size > bytes.size()) return;
        std::string text(bytes.substr(0, header.size));
        bytes.remove_prefix(header.size);
        if (header.kind == Header::Kind::worker) {
            answer.worker = header.number;
        } else if (header.kind == Header::Kind::part) {
            answer.parts.push_back(std::move(text));
        } else {
            answer.failure = text.empty() ? std::nullopt : std::optional(Error{header.number, text});
        }
    }
}

}  // namespace

Result<Answer> run_disposable(const Work& work, Deadline deadline) {
    Pipe pipe = TRY(make_pipe());
    const Fd printed(memfd_create("helper", MFD_CLOEXEC));
    const pid_t middle = printed ? fork() : -1;
    if (middle < 0) return fail_errno("cannot start a helper process");
    if (middle == 0) work_as_orphan(work, pipe.write_end.get(), printed.get(), deadline);
    pipe.write_end = Fd();

    int status = 0;
    TEMP_FAILURE_RETRY(waitpid(middle, &status, 0));
    if (status != 0) return fail_with_cause(WEXITSTATUS(status), "cannot start a helper process");

    std::string bytes;
    Answer answer;
    answer.failure = TRY(read_to_the_end(pipe.read_end.get(), bytes, deadline))
                         ? Error{ECHILD, "a helper process has died"}
                         : Error{ETIMEDOUT, "no answer in time"};
    take_in(bytes, answer);
    lseek(printed.get(), 0, SEEK_SET);
    answer.printed = TRY(read_all(printed.get(), largest_answer));
    return answer;
}

}  // namespace cleanstep::sys
