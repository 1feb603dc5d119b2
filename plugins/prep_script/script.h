#pragma once

#include <string>
#include <vector>

#include "common/state/script_log.h"
#include "common/sys/line_reader.h"

namespace cleanstep::prep {

// One prolog or epilog, run as Slurm runs it: the daemon's own child, in its own process group, with one pipe
// for its output. So its status and Slurm's timeout depend on no other process. Only if it has exited while
// something still holds that pipe is cleanstep-holders started, to say how long to wait.
class Script {
public:
    // `run` names it. A timeout of zero is none.
    static Result<Script> start(state::ScriptRun run, std::vector<std::string> environment,
                                std::chrono::seconds timeout);

    [[nodiscard]] pid_t pid() const { return run_.pid; }

    // Yields its wait status.
    Result<int> finish();

    [[nodiscard]] const std::string& output() const { return output_; }

    // Why Slurm stopped waiting for its output; empty if it did not. Printable.
    [[nodiscard]] const std::string& release() const { return release_; }

private:
    enum class Ending { closed, released, timed_out };

    Script(state::ScriptRun run, sys::Fd pipe, std::chrono::seconds timeout);

    Result<Ending> await_output();
    Result<Ending> await_exit();
    [[nodiscard]] bool has_exited() const;
    [[nodiscard]] std::string describe() const { return state::describe(run_); }

    // False at the end of the output.
    Result<bool> take_in_output();

    Result<> ask_for_advice();
    // True if cleanstep-holders has taken the output over.
    bool take_in_advice();

    state::ScriptRun run_;
    std::chrono::seconds timeout_;
    sys::Deadline deadline_;
    sys::Fd pipe_;
    std::string output_;
    sys::LineReader advice_;
    std::string release_;
};

}  // namespace cleanstep::prep
