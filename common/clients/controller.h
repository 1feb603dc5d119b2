#pragma once

#include <chrono>
#include <cstdint>
#include <memory>
#include <optional>
#include <string>

#include "common/sys/result.h"

// What the sweep asks of slurmctld, through Slurm's public library. Not for the plugins.
namespace cleanstep::slurm {

struct NodeView {
    bool drained = false;
    bool failed = false;
    bool down = false;
    bool busy = false;  // a job runs there
    bool completing = false;
    bool rebooting = false;       // requested or under way
    bool changing_power = false;  // or powered down
    bool unregistered = false;    // not responding, not yet heard from, or refused
    std::string reason;           // hostile text
    // Both by the controller's clock, in seconds.
    int64_t reason_time = 0;
    int64_t seen_at = 0;

    bool operator==(const NodeView&) const = default;
};

// All empty, and ended, for a job that the controller has forgotten.
struct JobView {
    bool has_ended = true;  // false while it runs or is suspended on this node
    std::string name{};     // "5_1" or "7+1"; empty for a plain job
    std::optional<uid_t> user{};
    std::string state{};  // "CANCELLED"; empty while it has not ended everywhere
};

// Never RESUME, which would also cancel a reboot and revive a node that is down.
enum class NodeChange { drain, fail, reason_only, undrain, reboot, down };

struct SitePolicy {
    std::string health_check;
    bool has_prolog = false;
    bool has_epilog = false;
    std::chrono::seconds unkillable_timeout{};
    std::chrono::seconds kill_wait{};  // from SIGTERM to SIGKILL
    bool can_reboot = false;
};

// Each call but the last is one message.
class Controller {
public:
    virtual ~Controller() = default;

    virtual Result<NodeView> look() = 0;
    virtual Result<> change(NodeChange change, const std::string& reason) = 0;
    virtual Result<JobView> show_job(uint32_t job) = 0;
    Result<bool> has_job_ended(uint32_t job) { return TRY(show_job(job)).has_ended; }
    // Whether any job runs or is suspended on this node. The answer lists every job, so ask seldom.
    virtual Result<bool> has_active_job() = 0;
    virtual SitePolicy policy() = 0;
};

// Reads the state folder's copy of slurm.conf at the first call, or else `slurm_conf`, where empty is
// wherever Slurm would look. Slurm exits if it cannot.
std::unique_ptr<Controller> make_controller(std::string state_folder, std::string slurm_conf,
                                            std::string node);

}  // namespace cleanstep::slurm
