#pragma once

#include "tools/cleanstep/views/snapshot.h"

namespace cleanstep::tool {

// Prometheus's text format.
std::string to_metrics(const Snapshot& snapshot);

}  // namespace cleanstep::tool
