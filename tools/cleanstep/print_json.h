#pragma once

#include <nlohmann/json_fwd.hpp>

#include "common/sys/result.h"

namespace cleanstep::tool {

// Indented, and ASCII only.
Result<> print_json(const nlohmann::json& json);

}  // namespace cleanstep::tool
