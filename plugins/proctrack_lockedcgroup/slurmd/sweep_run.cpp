#include "plugins/proctrack_lockedcgroup/slurmd/sweep_run.h"

#include "common/slurm/log.h"
#include "common/sys/program.h"

namespace cleanstep::tracker {
namespace {

// Yields its output.
Result<sys::Fd> spawn_detached(const SweepCommand& command) {
    sys::Pipe pipe = TRY(sys::make_pipe());
    const int output = pipe.write_end.get();
    const sys::Program sweep(command.arguments.front(), command.arguments, command.environment,
                             {-1, output, output});
    TRY(sweep.start_as_orphan(sys::Program::Session::own));
    return std::move(pipe.read_end);
}

}  // namespace

Result<SweepRun> SweepRun::start(const SweepCommand& command) {
    auto output = spawn_detached(command);
    if (!output) return fail(output.error().code, "cannot start a sweep: {}", output.error().message);
    return SweepRun(std::move(*output));
}

std::optional<state::FollowUp> SweepRun::take_in_output() {
    for (const std::string& line : output_.read()) {
        const state::ReadLine read = state::read_line(line, follow_up_);
        if (read.notice) {
            const bool is_error = read.notice->level == state::Level::error;
            slurm::write_log(is_error ? slurm::LogLevel::error : slurm::LogLevel::info,
                             read.notice->text.c_str());
        }
        if (read.is_last) return follow_up_;
    }
    if (fd() >= 0) return std::nullopt;
    slurm::log_error("a sweep ended before its work was done, and will be tried again");
    follow_up_.retry = true;
    return follow_up_;
}

}  // namespace cleanstep::tracker
