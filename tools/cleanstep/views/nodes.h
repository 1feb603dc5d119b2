#pragma once

#include <set>

#include "tools/cleanstep/slurm/cluster.h"

namespace cleanstep::tool {

// The nodes that one cause keeps from taking jobs. Its texts are printable.
struct NodeGroup {
    std::string cause;
    std::string objection;  // why they stay drained even once the cause is gone; often empty
    bool is_drained = true;
    bool needs_human = true;
    std::vector<std::string> nodes;
    std::set<std::string> jobs;
    std::set<uid_t> users;
    int64_t age_seconds = -1;  // of the oldest; -1 if that is not known
};

// The largest group first. A node with several causes is in several groups.
std::vector<NodeGroup> group_by_cause(const slurm::Cluster& cluster);

}  // namespace cleanstep::tool
