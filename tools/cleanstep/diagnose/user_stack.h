#pragma once

#include <memory>

#include "tools/cleanstep/diagnose/stack.h"
#include "tools/cleanstep/diagnose/system_call.h"

struct Dwfl;

namespace cleanstep::diagnose {

// Reads the user-space stacks of one of root's own processes. It opens that process's libraries, and so may
// hang with their file system.
class UserStacks {
public:
    explicit UserStacks(pid_t pid);
    UserStacks(const UserStacks&) = delete;
    ~UserStacks();

    // Innermost first: "function [file]", or "0xOFFSET [file]" where the file has no name for it. `call` is
    // what the thread is asleep in. The thread is held for a moment, unless that could fail its call; the
    // stack may then end early.
    Stack read(pid_t thread, const std::optional<BlockedCall>& call);

    struct Snapshot;

private:
    pid_t pid_;
    std::unique_ptr<Snapshot> snapshot_;
    Dwfl* session_;
};

}  // namespace cleanstep::diagnose
