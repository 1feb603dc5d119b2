#pragma once

#include <span>

#include "common/sys/clock.h"
#include "tools/cleanstep/diagnose/classify.h"

namespace cleanstep::diagnose {

inline constexpr size_t max_probed_threads = 256;

struct Subject {
    Diagnosis diagnosis;  // with no threads yet
    std::vector<Evidence> threads;
};

// Chooses the processes and threads that are worth a closer look, from files that never block: those that
// no signal can reach first, and one of each name before a second of any. At the deadline it chooses among
// those that it has seen.
std::vector<Subject> survey(std::span<const pid_t> pids, sys::Deadline deadline);

}  // namespace cleanstep::diagnose
