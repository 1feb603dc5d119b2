#include "plugins/proctrack_lockedcgroup/slurmd/sweep_run.h"

#include <unistd.h>

#include <array>

#include "common/slurm/log.h"
#include "common/sys/program.h"

namespace cleanstep::tracker {
namespace {

constexpr size_t longest_line = 8192;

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

bool SweepRun::take_in_line(std::string_view line) {
    const state::ReadLine read = state::read_line(line, follow_up_);
    if (read.notice) {
        const bool is_error = read.notice->level == state::Level::error;
        slurm::write_log(is_error ? slurm::LogLevel::error : slurm::LogLevel::info,
                         read.notice->text.c_str());
    }
    return read.is_last;
}

std::optional<state::FollowUp> SweepRun::take_in_output() {
    std::array<char, 4096> chunk;
    const ssize_t count = TEMP_FAILURE_RETRY(read(fd(), chunk.data(), chunk.size()));
    if (count <= 0) {
        if (!unread_.empty()) take_in_line(unread_);
        slurm::log_error("a sweep ended before its work was done, and will be tried again");
        follow_up_.retry = true;
        return follow_up_;
    }
    unread_.append(chunk.data(), static_cast<size_t>(count));
    if (unread_.size() > longest_line) unread_ += '\n';
    const size_t complete = unread_.rfind('\n') + 1;
    for (const std::string_view line : sys::split(std::string_view(unread_).substr(0, complete), '\n')) {
        if (take_in_line(line)) return follow_up_;
    }
    unread_.erase(0, complete);
    return std::nullopt;
}

}  // namespace cleanstep::tracker
