#include "tools/cleanstep/diagnose/diagnosis.h"

#include <algorithm>
#include <array>

namespace cleanstep::diagnose {
namespace {

constexpr std::array<std::string_view, 15> cause_names{
    "network_file_system",
    "fuse",
    "gpu_driver",
    "network_driver",
    "local_file_system",
    "core_dump",
    "traced",
    "frozen",
    "freeing_memory",
    "lock",
    "stopped",
    "deadlock",
    "plugin",
    "slurm",
    "unknown",
};
static_assert(cause_names.size() == static_cast<size_t>(Cause::unknown) + 1);

}  // namespace

std::string_view name_of(Cause cause) {
    return cause_names.at(static_cast<size_t>(cause));
}

std::optional<Cause> cause_named(std::string_view name) {
    const auto* found = std::ranges::find(cause_names, name);
    if (found == cause_names.end()) return std::nullopt;
    return static_cast<Cause>(found - cause_names.begin());
}

}  // namespace cleanstep::diagnose
