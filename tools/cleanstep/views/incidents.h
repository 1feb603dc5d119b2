#pragma once

#include "tools/cleanstep/state/incident.h"
#include "tools/cleanstep/terminal.h"
#include "tools/cleanstep/views/job_id.h"

namespace cleanstep::tool {

struct IncidentList {
    std::string node;
    std::optional<JobId> job;                // if only this job's were asked for
    std::vector<state::Incident> incidents;  // oldest first
    std::vector<std::string> damaged;        // printable: "PATH: what is wrong"
};

// "open", "cleared" once the step is gone, or "closed" once the node's fate is settled too.
std::string_view progress_of(const state::Incident& incident);

// The one that its summary names; 0 if there is none.
pid_t awaited_process(const state::Incident& incident);

// A list, or a report on each incident of one job.
void lay_out_incidents(const IncidentList& list, Page& page);

}  // namespace cleanstep::tool
