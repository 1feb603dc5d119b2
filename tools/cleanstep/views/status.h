#pragma once

#include "tools/cleanstep/terminal.h"
#include "tools/cleanstep/views/snapshot.h"

namespace cleanstep::tool {

// Printable sentences. Only a problem fails a health check, so a problem is what makes the node unfit for
// jobs, and it ends by itself: the check may be the one that lets the node return.
struct Health {
    std::vector<std::string> problems;
    std::vector<std::string> warnings;
};

Health judge(const Snapshot& snapshot);

void lay_out_status(const Snapshot& snapshot, Page& page);

}  // namespace cleanstep::tool
