#pragma once

#include <string_view>

namespace cleanstep::slurm {

// Whether a value of ProctrackType is one of our tracker's two names.
constexpr bool is_our_tracker(std::string_view type) {
    return type == "proctrack/lockedcgroup" || type == "proctrack/cgroup_locked";
}

}  // namespace cleanstep::slurm
