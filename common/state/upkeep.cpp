#include "common/state/upkeep.h"

#include <unistd.h>

#include <algorithm>
#include <cstdio>

#include "common/state/open_script.h"
#include "common/sys/file.h"

namespace cleanstep::state {
namespace {

constexpr const char* warden_lock = "warden.lock";
constexpr const char* damaged_subdirectory = "damaged";

}  // namespace

Result<sys::Fd> announce_warden(const Directory& state) {
    sys::Fd file = TRY(sys::open_at(state.fd(), warden_lock, O_RDWR | O_CREAT | O_NOFOLLOW));
    // Shared, because the old slurmd and the new one overlap during a reconfigure.
    struct flock whole {};
    whole.l_type = F_RDLCK;
    if (fcntl(file.get(), F_SETLK, &whole) != 0) return fail_errno("cannot lock {}", warden_lock);
    return file;
}

Result<bool> is_warden_running(const Directory& state) {
    const auto file = sys::open_at(state.fd(), warden_lock, O_RDONLY | O_NOFOLLOW);
    if (!file && file.error().is_gone()) return false;
    if (!file) return Failure(file.error());
    return sys::has_process_lock(file->get());
}

bool has_unfinished_business(const Directory& state) {
    const auto has_records = [&](const char* folder) {
        const auto names = state.list(folder);
        return !names || !names->empty();
    };
    return has_records(open_subdirectory) || has_records(timers_subdirectory) ||
           has_records(open_scripts_subdirectory) || faccessat(state.fd(), custody_file, F_OK, 0) == 0;
}

Result<> set_aside(const Directory& state, const std::string& path) {
    const sys::Fd damaged = TRY(state.subdirectory(damaged_subdirectory));
    std::string name = path;
    std::ranges::replace(name, '/', '-');
    if (renameat(state.fd(), path.c_str(), damaged.get(), name.c_str()) == 0) return {};
    return unless_gone(fail_errno("cannot set {} aside", sys::printable(path)));
}

Result<std::vector<std::string>> list_set_aside(const Directory& state) {
    return state.list(damaged_subdirectory);
}

void remove_unfinished_records(const Directory& state) {
    for (const char* const folder : {".", open_subdirectory}) {
        for (const std::string& name :
             sys::list_directory(state.fd(), folder).value_or(std::vector<std::string>{})) {
            if (sys::is_unfinished(name) && name.find(".json.") != std::string::npos) {
                unlinkat(state.fd(), sys::format("{}/{}", folder, name).c_str(), 0);
            }
        }
    }
}

}  // namespace cleanstep::state
