#pragma once

#include <unistd.h>

namespace cleanstep::sys {

// Recognises "fork, setsid, fork", by which slurmd becomes a daemon and launches a slurmstepd. The session
// tells it from any other double fork.
class Detachment {
public:
    // For a fork handler, in every child. True in the grandchild alone, counting from the first call.
    bool completes_with_this_fork() {
        if (++forks_ == 1) first_child_ = getpid();
        return forks_ == 2 && getsid(0) == first_child_;
    }

private:
    unsigned forks_ = 0;
    pid_t first_child_ = 0;
};

}  // namespace cleanstep::sys
