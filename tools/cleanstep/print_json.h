#pragma once

#include "common/clients/json.h"

namespace cleanstep::tool {

// Indented, and ASCII only.
Result<> print_json(const Json& json);

}  // namespace cleanstep::tool
