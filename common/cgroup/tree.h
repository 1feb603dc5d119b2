#pragma once

#include <functional>
#include <string>
#include <vector>

#include "common/cgroup/location.h"
#include "common/sys/fd.h"
#include "common/sys/result.h"

namespace cleanstep::cgroup {

// One cgroup and everything below it. Once it is removed it reads as empty, and changing it succeeds.
class Tree {
public:
    // Fails with ENOENT if there is no such cgroup, or its inode is not the location's.
    static Result<Tree> open(Location location);

    // With the inode filled in.
    [[nodiscard]] const Location& location() const { return location_; }
    [[nodiscard]] const Traits& traits() const { return location_.hierarchy.traits(); }

    // Sorted, each once. Holds no zombies, and may lack processes that are exiting: see dying.h.
    Result<std::vector<pid_t>> list() const;
    Result<std::vector<pid_t>> list_top_only() const;

    Result<bool> contains(pid_t pid) const;
    Result<bool> has_children() const;
    // v2 only. Unlike a listing, it counts every process that is stuck in exit.
    Result<bool> is_populated() const;

    // Moves a process, with all its threads, into the top cgroup.
    Result<> adopt(pid_t pid) const;

    // Returns at once; no member runs user code again until thawed.
    Result<> freeze() const;
    Result<> thaw() const;
    // Also undoes freezes that a job or its container runtime made further down.
    Result<> thaw_all() const;

    // cgroup.kill. Fails with ENOENT on v1 and before Linux 5.14.
    Result<> kill_atomically() const;

    // cgroup.events, v2 only. Read it, then poll it for POLLPRI.
    Result<sys::Fd> open_events() const;

    Result<> remove_descendants() const;
    Result<> remove_if_empty() const;
    Result<> remove() const;

private:
    Tree(Location location, sys::Fd directory)
        : location_(std::move(location)), directory_(std::move(directory)) {}

    [[nodiscard]] bool covers(std::string_view membership) const;

    Location location_;
    sys::Fd directory_;
};

// Reads a descriptor from open_events().
Result<bool> is_populated(int events);

struct Visitor {
    // Each cgroup, the top one included, before its children.
    std::function<Result<>(int directory)> enter = nullptr;
    // Each cgroup but the top one, after its children.
    std::function<Result<>(int parent, const std::string& name)> leave = nullptr;
};

// Needs two descriptors and no stack, however deep a job has nested its cgroups. Passes over those
// that vanish, carries on after a failure and reports the first.
Result<> walk(int top, const Visitor& visitor);

Result<bool> has_children(int directory);

}  // namespace cleanstep::cgroup
