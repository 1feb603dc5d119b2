#pragma once

#include <optional>
#include <string>

#include "common/sys/result.h"

namespace cleanstep::tool {

// Everything the command line can say. Each subcommand reads the members that it offers.
struct Options {
    std::string slurm_conf;       // -f; empty: wherever Slurm would look
    std::string node;             // -N; empty: this host's NodeName
    std::string state_directory;  // --state-dir; empty: from slurm.conf
    bool json = false;
    bool strict = false;               // check
    bool no_local = false;             // check
    bool dry_run = false;              // sweep
    bool summary = false;              // history
    std::optional<std::string> job;    // incidents, history
    std::optional<std::string> user;   // history
    std::optional<std::string> since;  // history
    std::string output;                // metrics
};

// The value is the exit code. An error is printed, and the exit code is 2.
using Run = Result<int>(const Options& options);

Run run_check, run_status, run_incidents, run_history, run_nodes, run_sweep, run_metrics;

}  // namespace cleanstep::tool
