#pragma once

#include <optional>
#include <string>
#include <vector>

#include "common/clients/controller.h"
#include "common/state/directory.h"
#include "common/state/lease.h"

// Slurm's timer for a step that will not end overwrites the node's reason. It runs our hook first, and the
// hook records how the node stood just before.
namespace cleanstep::state {

struct Sighting {
    slurm::NodeView node;
    int64_t answered_ms = 0;  // since 1970, by this node's clock

    bool operator==(const Sighting&) const = default;
};

std::string to_json(const Sighting& sighting);
Result<Sighting> parse_sighting(std::string_view text);

struct FiredTimer {
    std::string lease_name;
    bool is_hook_running = false;
    std::optional<Sighting> sighting;
    std::optional<Lease> lease{};  // which slurmstepd may have removed by the time of the sweep

    // Slurm will overwrite, or has overwritten, a reason that nobody has read.
    [[nodiscard]] bool is_blind() const { return !is_hook_running && !sighting; }
};

// For the hook, which counts as running for as long as the file is open. It writes its sighting there.
Result<sys::Fd> announce_fired_timer(const Directory& state, const Lease& lease);

Result<std::vector<FiredTimer>> read_fired_timers(const Directory& state);
Result<> remove_fired_timer(const Directory& state, const std::string& lease_name);

}  // namespace cleanstep::state
