#include "common/state/directory.h"

#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>

#include "common/sys/file.h"

namespace cleanstep::state {
namespace {

Result<sys::Fd> open_private(int parent, const std::string& path) {
    sys::Fd directory = TRY(sys::open_at(parent, path, O_RDONLY | O_DIRECTORY | O_NOFOLLOW));
    if (!TRY(sys::is_trustworthy(directory.get()))) {
        return fail(EPERM, "{} must belong to root, and only root may write it", sys::printable(path));
    }
    return directory;
}

Result<sys::Fd> make_private(int parent, const std::string& path) {
    if (mkdirat(parent, path.c_str(), 0700) != 0 && errno != EEXIST) {
        return fail_errno("cannot make {}", sys::printable(path));
    }
    return open_private(parent, path);
}

}  // namespace

std::string Directory::path_for(std::string_view spool, std::string_view node) {
    return sys::format("{}/cleanstep/{}", spool, node);
}

Result<Directory> Directory::create(const std::string& spool, const std::string& node) {
    // slurmd makes its spool only after it has loaded its plugins; this is the mode that it would use.
    mkdir(spool.c_str(), 0755);
    const sys::Fd all_nodes = TRY(make_private(AT_FDCWD, spool + "/cleanstep"));
    sys::Fd own = TRY(make_private(all_nodes.get(), node));
    return Directory(path_for(spool, node), std::move(own));
}

Result<Directory> Directory::open(const std::string& path) {
    sys::Fd own = TRY(open_private(AT_FDCWD, path));
    return Directory(path, std::move(own));
}

Result<sys::Fd> Directory::subdirectory(const std::string& name) const {
    return make_private(fd(), name);
}

Result<std::vector<std::string>> Directory::list(const std::string& subdirectory) const {
    std::vector<std::string> names = TRY(empty_if_gone(sys::list_directory(fd(), subdirectory)));
    std::erase_if(names, sys::is_unfinished);
    std::ranges::sort(names);
    return names;
}

Result<sys::Flock> Directory::lock_user(uid_t user, sys::Deadline deadline) const {
    const sys::Fd locks = TRY(subdirectory("locks"));
    return sys::Flock::acquire(TRY(sys::open_at(locks.get(), sys::format("uid_{}", user), O_RDWR | O_CREAT)),
                               deadline);
}

}  // namespace cleanstep::state
