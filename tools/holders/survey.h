#pragma once

#include <sys/types.h>

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "common/sys/result.h"
#include "tools/holders/policy.h"

namespace cleanstep::holders {

struct Holders {
    Holding holding;
    std::vector<pid_t> deciding;  // the holders in the script's session; else one daemon
};

// Finds who can write to a script's output pipe, and whether they are at work. Only reads /proc, and never
// follows a descriptor to its file, which may lie on a dead mount. We share the script's session.
class HolderSurvey {
public:
    HolderSurvey(pid_t group, ino_t pipe_inode);

    Result<Holders> look();

private:
    Result<bool> holds(pid_t pid);
    [[nodiscard]] bool has_worked(const std::vector<pid_t>& members);

    pid_t group_;
    std::string pipe_name_;
    std::optional<pid_t> daemon_;
    std::vector<pid_t> without_pipe_;  // sorted; such a process will not come by it later
    std::map<pid_t, int64_t> cpu_times_;
};

}  // namespace cleanstep::holders
