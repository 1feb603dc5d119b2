#pragma once

#include <span>

#include "tools/cleanstep/sweep/pass.h"

// The beginning, the changes and the end of an incident.
namespace cleanstep::sweep {

state::Incident& record_abandoned(Pass& pass, const state::Lease& lease);

// Diagnoses the processes. `earlier` is the incident that the step has so far, if any.
state::Incident& record_stuck(Pass& pass, const state::Lease& lease, state::Incident* earlier,
                              state::Trouble trouble, std::span<const pid_t> pids);

state::Incident& record_stuck_containers(Pass& pass, const state::ContainerRecord& record,
                                         const ContainerOutcome& outcome);

// Neither has a diagnosis yet.
state::Incident& record_slow(Pass& pass, const state::Lease& lease);
state::Incident& record_slow(Pass& pass, const state::ScriptRun& script);

// Reports the diagnosis if its kind of cause is new.
void update_diagnosis(Pass& pass, state::Incident& incident, std::span<const diagnose::Diagnosis> processes);

// A fault has shown in what was only slow. Yields the incident that replaces that record.
state::Incident& promote(Pass& pass, state::Incident& slow, state::Trouble trouble);

// For how long the thread has stayed in that wait, if it has woken no more than that often since the last
// look. A wait that is new counts from `start_ms`, but takes a second look to show.
Duration measure_standstill(state::Incident& incident, pid_t thread, const std::string& wait,
                            uint64_t allowed_wakeups, int64_t start_ms);

// False, and asks for a later sweep, if what is at most slow has been examined lately or this pass has had
// enough of such work. A node can have hundreds of slow scripts, and a drain must not wait for them.
bool is_look_due(Pass& pass, const state::Incident* slow);

Result<std::vector<diagnose::Diagnosis>> look_at(Pass& pass, std::span<const pid_t> pids);

// After half the timeout, or sooner. For a fault it grows with its age, since each sweep then asks the
// controller.
void plan_next_look(Pass& pass, state::Incident& incident, Duration at_most = Duration::max());

// For when the node has been drained, and there is time.
void finish_diagnoses(const Pass& pass);

// Of one that was only slow, no record is kept.
void clear_incident(Pass& pass, state::Incident& incident, const std::string& how);

}  // namespace cleanstep::sweep
