#pragma once

#include "tools/cleanstep/diagnose/classify.h"

namespace cleanstep::diagnose {

// Reads the rest of the evidence on one thread from /proc. Any read may block for good, so the safest come
// first, and `report` is called with what there is after each.
void probe(pid_t pid, Evidence evidence, const std::function<void(const Evidence&)>& report);

}  // namespace cleanstep::diagnose
