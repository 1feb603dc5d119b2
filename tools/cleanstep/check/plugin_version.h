#pragma once

#include <cstdint>
#include <optional>
#include <string_view>

namespace cleanstep::rules {

// The plugin_version that a shared object exports, from its bytes. A plugin for slurmd cannot be
// loaded anywhere else, so it cannot be asked.
std::optional<uint32_t> parse_plugin_version(std::string_view bytes);

}  // namespace cleanstep::rules
