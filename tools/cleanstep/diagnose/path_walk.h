#pragma once

#include <functional>

#include "common/mounts/table.h"
#include "tools/cleanstep/diagnose/stack.h"

namespace cleanstep::diagnose {

// A file that a stuck thread has asked for.
struct Target {
    std::string file;
    // A descriptor's mount, or those on a path that we could not look into, in the order it enters them.
    std::vector<MountEntry> mounts;
    bool may_lead_on = false;  // a link that we could not read may take the path somewhere else
};

// Gives the text of the link at an absolute path, and nothing if it is not a link.
using LinkReader = std::function<std::optional<std::string>(const std::string& path)>;

// Resolves an absolute path as the kernel would, but reads links only where is_safe_to_read() allows.
Target walk_path(std::string_view path, const MountTable& table, const Stack& stack,
                 const LinkReader& read_link);

}  // namespace cleanstep::diagnose
