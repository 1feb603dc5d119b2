#pragma once

#include <optional>
#include <string>

namespace cleanstep::cgroup {

// Where the machine has mounted the v1 freezer. For advice only: libcgroup gives up if any cgroup mount
// is hidden below another, as is common in a container. For the command only: loading libcgroup, and
// libsystemd with it, would slow every step.
std::optional<std::string> find_freezer_mount();

}  // namespace cleanstep::cgroup
