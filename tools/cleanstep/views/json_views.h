#pragma once

#include "tools/cleanstep/views/incidents.h"
#include "tools/cleanstep/views/snapshot.h"

// What --json prints. Scripts rely on it: add members freely, but rename none.
namespace cleanstep::tool {

Result<> print_status_json(const Snapshot& snapshot);
Result<> print_incidents_json(const IncidentList& list);

}  // namespace cleanstep::tool
