#include "common/state/script_log.h"
#include "common/sys/program.h"

namespace cleanstep::state {

std::string describe(const ScriptRun& run) {
    if (run.name == spank_hooks) return sys::format("the SPANK {} of job {}", name_of(run.kind), run.job);
    if (run.name == all_scripts) return sys::format("the {} of job {}", name_of(run.kind), run.job);
    return sys::format("{} {} of job {}", name_of(run.kind), sys::printable(run.name), run.job);
}

std::string describe_failure(const ScriptRun& run) {
    return sys::format("{} failed with {}{}{}", describe(run), sys::describe_status(run.status),
                       run.last_line.empty() ? "" : ": ", sys::printable(run.last_line));
}

}  // namespace cleanstep::state
