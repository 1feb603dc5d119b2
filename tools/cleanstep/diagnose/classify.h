#pragma once

#include "common/sys/proc.h"
#include "tools/cleanstep/diagnose/diagnosis.h"
#include "tools/cleanstep/diagnose/path_walk.h"

namespace cleanstep::diagnose {

inline constexpr size_t max_candidates = 8;

// What is known of one thread. Any part but the first two may be missing.
struct Evidence {
    pid_t id = 0;
    sys::ProcStatus status;
    std::string wait_channel;
    Stack stack;
    std::string system_call;
    MountTable mounts;
    std::vector<Target> targets;

    // The stack, or failing that the wait channel as a stack of one frame.
    [[nodiscard]] Stack frames() const;

    // On any file system, such a wait is for another process.
    [[nodiscard]] bool waits_for_lock() const {
        return status.state == 'S' && (system_call == "flock" || system_call == "fcntl");
    }
};

// Names a mount only if the thread asked for a file on it, and its stack does not say otherwise.
Thread classify(const Evidence& evidence);

// Orders threads, the most telling first.
bool tells_more(const Thread& left, const Thread& right);

}  // namespace cleanstep::diagnose
