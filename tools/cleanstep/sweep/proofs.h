#pragma once

#include <span>

#include "tools/cleanstep/sweep/pass.h"

namespace cleanstep::sweep {

// For a node whose steps are clear, after the look that may return it. `checked` is the outcome of the site's
// check, if this sweep has just run it. `runs` receives the scripts that were judged.
Result<Proofs> gather_proofs(Pass& pass, std::span<state::Incident* const> incidents,
                             std::optional<bool> checked, std::vector<state::ScriptRun>& runs);

// Whether a step that Slurm's timer would drain the node for, with no hook to announce it, is stuck.
Result<bool> has_stuck_step_without_hook(const Pass& pass, std::span<state::Incident* const> incidents);

// The site's check: ResumeCheck, or else HealthCheckProgram. Empty if there is neither.
std::vector<std::string> check_command(const Pass& pass);

}  // namespace cleanstep::sweep
