#pragma once

#include <string>
#include <vector>

#include "common/state/sweep_report.h"
#include "common/sys/line_reader.h"

namespace cleanstep::tracker {

struct SweepCommand {
    std::vector<std::string> arguments;  // the program first
    std::vector<std::string> environment;
};

// One `cleanstep sweep`. It is not slurmd's child, so it leaves no zombie even if slurmd executes itself
// anew, and it gets no descriptor but the pipe for its output.
class SweepRun {
public:
    static Result<SweepRun> start(const SweepCommand& command);

    [[nodiscard]] int fd() const { return output_.fd(); }

    // For when fd() is readable. Passes the sweep's words on to slurmd's log, and yields its follow-up once
    // it has ended. One that died asks for a retry.
    std::optional<state::FollowUp> take_in_output();

private:
    explicit SweepRun(sys::Fd output) : output_(std::move(output)) {}

    sys::LineReader output_;
    state::FollowUp follow_up_;
};

}  // namespace cleanstep::tracker
