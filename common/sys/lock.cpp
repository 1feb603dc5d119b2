#include "common/sys/lock.h"

#include <sys/file.h>
#include <unistd.h>

#include <cstdio>

#include "common/sys/file.h"

namespace cleanstep::sys {
namespace {

struct flock whole_file() {
    struct flock range {};
    range.l_type = F_WRLCK;
    range.l_whence = SEEK_SET;
    return range;
}

}  // namespace

Result<Flock> Flock::acquire(Fd file, Deadline deadline) {
    Backoff backoff(deadline);
    while (flock(file.get(), LOCK_EX | LOCK_NB) != 0) {
        if (errno != EWOULDBLOCK && errno != EINTR) return fail_errno("cannot lock");
        if (!backoff.pause()) return fail(ETIMEDOUT, "another process holds the lock");
    }
    return Flock(std::move(file));
}

// Closing is not enough: a child forked meanwhile shares the lock.
Flock::~Flock() {
    if (file_) flock(file_.get(), LOCK_UN);
}

Result<> take_process_lock(int fd) {
    struct flock range = whole_file();
    if (fcntl(fd, F_SETLK, &range) != 0) return fail_errno("cannot lock");
    return {};
}

Result<std::optional<pid_t>> find_lock_holder(int fd) {
    struct flock range = whole_file();
    if (fcntl(fd, F_GETLK, &range) != 0) return fail_errno("cannot test a lock");
    return range.l_type != F_UNLCK ? std::optional(range.l_pid) : std::nullopt;
}

Result<Fd> publish_locked_file(int directory, const std::string& name, std::string_view text) {
    const std::string unfinished = name + std::string(unfinished_suffix);
    Fd file = TRY(open_at(directory, unfinished, O_RDWR | O_CREAT | O_TRUNC | O_NOFOLLOW));
    Result<> outcome = take_process_lock(file.get());
    if (outcome) outcome = write_all(file.get(), text);
    if (outcome && renameat(directory, unfinished.c_str(), directory, name.c_str()) != 0) {
        outcome = fail_errno("cannot publish");
    }
    if (outcome) return file;
    unlinkat(directory, unfinished.c_str(), 0);
    return fail(outcome.error().code, "{}: {}", printable(name), outcome.error().message);
}

}  // namespace cleanstep::sys
