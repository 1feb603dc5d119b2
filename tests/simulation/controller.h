#pragma once

#include "common/clients/controller.h"
#include "tests/simulation/timeline.h"

namespace cleanstep::simulation {

// One node as slurmctld keeps it, by the rules of src/slurmctld/node_mgr.c.
class Slurmctld {
public:
    explicit Slurmctld(Timeline& time);

    [[nodiscard]] slurm::NodeView view() const;

    // scontrol update, by anyone.
    void update(slurm::NodeChange change, const std::string& reason);
    void set_down(const std::string& reason);
    void resume();

    // As for a failed prolog or epilog: it leaves no trace on a node that is drained.
    void drain_for_error(const std::string& reason);

    void miss_slurmd(bool for_too_long);
    void hear_from_slurmd(bool has_rebooted);

    [[nodiscard]] std::string reason_of_timer(uint32_t job) const;

    const unsigned series;  // 2411 for 24.11
    const unsigned return_to_service;
    unsigned completing_jobs = 0;
    bool is_up = true;

private:
    void set_reason(const std::string& reason);

    Timeline& time_;
    slurm::NodeView node_;
    bool hears_slurmd_ = true;
};

}  // namespace cleanstep::simulation
