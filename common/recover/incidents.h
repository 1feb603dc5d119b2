#pragma once

#include <span>

#include "common/recover/pass.h"

// The beginning and the end of a step's incident.
namespace cleanstep::recover {

state::Incident& record_abandoned(Pass& pass, const state::Lease& lease);

// Diagnoses the processes. `earlier` is the incident of a step that was only abandoned so far, if any.
state::Incident& record_stuck(Pass& pass, const state::Lease& lease, state::Incident* earlier,
                              state::Trouble trouble, std::span<const pid_t> pids);

// For when the node has been drained, and there is time.
void finish_diagnoses(const Pass& pass);

void clear_incident(Pass& pass, state::Incident& incident, const std::string& how);

}  // namespace cleanstep::recover
