#pragma once

#include "common/clients/controller.h"
#include "tools/cleanstep/sweep/ledger.h"

namespace cleanstep::sweep {

struct SweepOptions {
    std::string node;
    bool dry_run = false;
};

// Takes every step and the node one stage further, from the records on disk alone. One sweep runs at a
// time, and it may be killed at any point.
Result<FollowUp> run(const state::Directory& directory, slurm::Controller& controller,
                     const SweepOptions& options, const NoticeSink& sink);

}  // namespace cleanstep::sweep
