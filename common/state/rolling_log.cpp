#include "common/state/rolling_log.h"

#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cstdio>

#include "common/sys/file.h"

namespace cleanstep::state {
namespace {

std::string older_name(const char* name) {
    return std::string(name) + ".1";
}

ino_t inode_of(const sys::Fd& file) {
    struct stat status {};
    return fstat(file.get(), &status) == 0 ? status.st_ino : 0;
}

Result<sys::Fd> open_if_present(const Directory& state, const std::string& name) {
    auto file = sys::open_at(state.fd(), name, O_RDONLY | O_NOFOLLOW);
    return !file && file.error().is_gone() ? Result<sys::Fd>{} : std::move(file);
}

}  // namespace

Result<> RollingLog::append(const Directory& state, std::string_view line) const {
    const sys::Fd file = TRY(sys::open_at(state.fd(), name, O_WRONLY | O_APPEND | O_CREAT | O_NOFOLLOW));
    TRY(sys::write_all(file.get(), line));
    if (lseek(file.get(), 0, SEEK_CUR) < size || flock(file.get(), LOCK_EX | LOCK_NB) != 0) return {};
    // Of two writers that find it full, the second must not move the fresh file over the full one.
    if (inode_of(TRY(open_if_present(state, name))) == inode_of(file))
        renameat(state.fd(), name, state.fd(), older_name(name).c_str());
    flock(file.get(), LOCK_UN);
    return {};
}

Result<std::string> RollingLog::read(const Directory& state) const {
    const sys::Fd newer = TRY(open_if_present(state, name));
    const sys::Fd older = TRY(open_if_present(state, older_name(name)));
    std::string text = older ? TRY(sys::read_all(older.get())) : "";
    // It may have become the older one between the two calls.
    if (newer && inode_of(newer) != inode_of(older)) text += TRY(sys::read_all(newer.get()));
    return text;
}

}  // namespace cleanstep::state
