#pragma once

#include <span>

#include "tools/cleanstep/diagnose/diagnosis.h"
#include "tools/cleanstep/state/incident.h"

namespace cleanstep::tool {

// What to try next, in printable sentences. There is always at least one.
std::vector<std::string> advise(const state::Incident& incident,
                                std::span<const diagnose::Diagnosis> processes);

}  // namespace cleanstep::tool
