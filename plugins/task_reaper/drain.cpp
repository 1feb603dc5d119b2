#include "plugins/task_reaper/drain.h"

#include "common/sys/shell.h"

namespace cleanstep::reaper {
namespace {

// The shell exits at once, so the drain is nobody's child for Slurm to find.
constexpr const char* drain_script =
    "cd /; command -v cat || exit; exec 3<&0 4<&2 2>&1; { read -r gate <&4; exec cat <&3 3<&- 4<&-; } &";

}  // namespace

Result<sys::Fd> start_drain(int pipe) {
    sys::Pipe gate = TRY(sys::make_pipe());
    TRY(sys::run_shell({
        .arguments = {"cleanstep-drain", "-c", drain_script},
        .environment = {"PATH=/usr/bin:/bin"},
        .streams = {pipe, -1, gate.read_end.get()},
    }));
    return std::move(gate.write_end);
}

}  // namespace cleanstep::reaper
