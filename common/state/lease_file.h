#pragma once

#include <vector>

#include "common/state/directory.h"
#include "common/state/lease.h"

// Leases on disk: one file for each run of a step, which appears by rename and is then rewritten in place.
namespace cleanstep::state {

inline constexpr const char* leases_subdirectory = "leases";

// slurmstepd's side. The kernel frees the lease when this object or the process ends.
class HeldLease {
public:
    static Result<HeldLease> take(const Directory& state, const Lease& lease);

    // Needs neither root nor free space.
    Result<> update(const Lease& lease) const;

    // The path by which Slurm runs the hook for this step: a link that is named after the lease.
    Result<std::string> link_hook(const Directory& state, const std::string& hook) const;

    // For a step that has left nothing behind.
    Result<> remove() const;

private:
    HeldLease(sys::Fd state, std::string name, sys::Fd file)
        : state_(std::move(state)), name_(std::move(name)), file_(std::move(file)) {}

    sys::Fd state_;
    std::string name_;
    sys::Fd file_;
};

struct FoundLease {
    std::string name;
    Result<Lease> lease;  // an error if the file is damaged
    bool held;            // its slurmstepd is still looking after the step
};

// Everyone else's side. The holder must not read its own lease: closing the file would free it.
Result<FoundLease> read_lease(const Directory& state, const std::string& name);
Result<std::vector<FoundLease>> read_leases(const Directory& state);
Result<> remove_lease(const Directory& state, const std::string& name);

}  // namespace cleanstep::state
