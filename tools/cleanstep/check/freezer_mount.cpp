#include "tools/cleanstep/check/freezer_mount.h"

#include "config.h"

#ifdef WITH_LIBCGROUP
#include <libcgroup.h>

#include <cstdlib>
#include <memory>
#endif

namespace cleanstep::cgroup {

std::optional<std::string> find_freezer_mount() {
#ifdef WITH_LIBCGROUP
    char* found = nullptr;
    if (cgroup_init() == 0 && cgroup_get_subsys_mount_point("freezer", &found) == 0) {
        return std::unique_ptr<char, decltype(&std::free)>(found, std::free).get();
    }
#endif
    return std::nullopt;
}

}  // namespace cleanstep::cgroup
