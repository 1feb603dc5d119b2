#include "common/state/rolling_log.h"

#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <cstdio>

#include "common/sys/file.h"

namespace cleanstep::state {
namespace {

std::string older_name(const char* name) {
    return std::string(name) + ".1";
}

// All zeros for no file.
struct stat status_of(const sys::Fd& file) {
    struct stat status {};
    fstat(file.get(), &status);
    return status;
}

Result<> append_all(const sys::Fd& file, std::string& text) {
    const size_t start = text.size();
    text.resize(start + std::min(static_cast<size_t>(status_of(file).st_size), sys::default_read_limit));
    const ssize_t count = text.size() == start ? 0 : read(file.get(), &text[start], text.size() - start);
    if (count < 0) return fail_errno("cannot read a log");
    text.resize(start + static_cast<size_t>(count));
    return {};
}

Result<sys::Fd> open_if_present(const Directory& state, const std::string& name) {
    return empty_if_gone(sys::open_at(state.fd(), name, O_RDONLY | O_NOFOLLOW));
}

}  // namespace

Result<> RollingLog::append(const Directory& state, std::string_view line) const {
    const sys::Fd file = TRY(sys::open_at(state.fd(), name, O_WRONLY | O_APPEND | O_CREAT | O_NOFOLLOW));
    TRY(sys::write_all(file.get(), line));
    if (lseek(file.get(), 0, SEEK_CUR) < size || flock(file.get(), LOCK_EX | LOCK_NB) != 0) return {};
    // Of two writers that find it full, the second must not move the fresh file over the full one.
    if (status_of(TRY(open_if_present(state, name))).st_ino == status_of(file).st_ino)
        renameat(state.fd(), name, state.fd(), older_name(name).c_str());
    flock(file.get(), LOCK_UN);
    return {};
}

Result<std::string> RollingLog::read(const Directory& state) const {
    const sys::Fd newer = TRY(open_if_present(state, name));
    const sys::Fd older = TRY(open_if_present(state, older_name(name)));
    std::string text;
    TRY(append_all(older, text));
    // It may have become the older one between the two calls.
    if (status_of(newer).st_ino != status_of(older).st_ino) TRY(append_all(newer, text));
    return text;
}

}  // namespace cleanstep::state
