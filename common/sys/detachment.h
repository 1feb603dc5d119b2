#pragma once

#include <unistd.h>

namespace cleanstep::sys {

// Recognises "fork, setsid, fork", by which slurmd becomes a daemon and launches a slurmstepd. Both methods
// are for fork handlers.
class Detachment {
public:
    // The grandchild may be in a job's pid namespace, and could not tell who leads its session.
    void before_fork() {
        if (forks_ == 1) first_child_leads_session_ = getsid(0) == getpid();
    }

    // In every child. True in the grandchild alone, counting from the first call.
    bool completes_with_this_fork() { return ++forks_ == 2 && first_child_leads_session_; }

private:
    unsigned forks_ = 0;
    bool first_child_leads_session_ = false;
};

}  // namespace cleanstep::sys
