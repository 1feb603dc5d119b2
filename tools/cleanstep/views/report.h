#pragma once

#include "tools/cleanstep/state/incident.h"
#include "tools/cleanstep/terminal.h"

namespace cleanstep::tool {

// One incident in full, for an admin to act on or to send to a vendor.
void lay_out_report(const state::Incident& incident, Page& page);

}  // namespace cleanstep::tool
