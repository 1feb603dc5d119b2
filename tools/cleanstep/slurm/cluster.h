#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "common/clients/controller.h"

// The whole cluster, as far as the controller shows it to the caller.
namespace cleanstep::slurm {

struct ClusterJob {
    std::string name;  // as squeue shows it
    uid_t user;
    int64_t ended_at;  // by the controller's clock
    std::vector<std::string> completing_on;
};

struct Cluster {
    // Those that are drained, marked as failed or completing, in the controller's order.
    std::vector<std::pair<std::string, NodeView>> nodes;
    std::map<uint32_t, ClusterJob> jobs;
    bool hides_jobs = false;  // PrivateData=jobs
    std::chrono::seconds unkillable_timeout{};
};

// Two messages at most. An empty `slurm_conf` is wherever Slurm would look, and Slurm exits if it cannot read
// it.
Result<Cluster> look_at_cluster(const std::string& slurm_conf);

// As sacct reads --starttime. In seconds since 1970.
std::optional<int64_t> parse_past_time(const std::string& text);

}  // namespace cleanstep::slurm
