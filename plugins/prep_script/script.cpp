#include "plugins/prep_script/script.h"

#include <sys/wait.h>
#include <unistd.h>

#include <array>

#include "common/slurm/log.h"
#include "common/slurm/private_api.h"
#include "common/slurm/programs.h"
#include "common/sys/process.h"
#include "common/sys/program.h"

namespace cleanstep::prep {
namespace {

using namespace std::chrono_literals;

// The output of nearly every script ends within two of these after its exit, even through a logger.
constexpr sys::Clock::duration exit_check_interval = 200ms;
constexpr size_t kept_output = size_t{16} << 20;

}  // namespace

Result<Script> Script::start(state::ScriptRun run, std::vector<std::string> environment,
                             std::chrono::seconds timeout) {
    if (!run.name.starts_with('/'))
        return fail(EINVAL, "{} is not an absolute path", sys::printable(run.name));
    if (access(run.name.c_str(), R_OK | X_OK) != 0)
        return fail_errno("cannot run {}", sys::printable(run.name));
    sys::Pipe pipe = TRY(sys::make_pipe());
    const int output = pipe.write_end.get();
    const sys::Program program(run.name, {run.name}, std::move(environment), {-1, output, output});
    run.pid = TRY(program.start_as_group_leader());
    return Script(std::move(run), std::move(pipe.read_end), timeout);
}

Script::Script(state::ScriptRun run, sys::Fd pipe, std::chrono::seconds timeout)
    : run_(std::move(run)),
      timeout_(timeout),
      deadline_(timeout == 0s ? sys::Deadline::max() : sys::from_now(timeout)),
      pipe_(std::move(pipe)) {}

Result<int> Script::finish() {
    Result<Ending> ending = await_output();
    if (ending && *ending == Ending::closed) ending = await_exit();
    if (!ending) slurm::log_error("cannot wait for {}: {}", describe(), ending.error().message);
    if (ending && *ending == Ending::timed_out) {
        slurm::log_error("{}: poll timeout @ {} msec", describe(),
                         std::chrono::milliseconds(timeout_).count());
    }

    const bool is_cut_short = ending.value_or(Ending::timed_out) == Ending::timed_out;
    if (is_cut_short) sys::end_process_group(pid());
    const int status = TRY(sys::reap(pid()));
    // Only now, because a group with nothing left in it costs no pause.
    if (!is_cut_short && *ending == Ending::closed) sys::end_process_group(pid());
    return status;
}

Result<Script::Ending> Script::await_output() {
    unsigned checks_since_exit = 0;
    for (sys::Deadline check = sys::from_now(exit_check_interval); !sys::has_passed(deadline_);) {
        // poll() passes over a descriptor of -1.
        std::array<pollfd, 2> fds{{{pipe_.get(), POLLIN, 0}, {advice_.fd(), POLLIN, 0}}};
        TRY(sys::poll_until(fds, std::min(check, deadline_)));
        if (fds[0].revents != 0 && !TRY(take_in_output())) return Ending::closed;
        if (fds[1].revents != 0 && take_in_advice()) return Ending::released;
        if (!sys::has_passed(check)) continue;

        check = sys::from_now(exit_check_interval);
        if (!has_exited() || ++checks_since_exit < 2) continue;
        check = sys::Deadline::max();
        if (const auto started = ask_for_advice(); !started) {
            slurm::log_error("the output of {} is waited for as on stock Slurm: {}", describe(),
                             started.error().message);
        }
    }
    return Ending::timed_out;
}

Result<Script::Ending> Script::await_exit() {
    if (deadline_ == sys::Deadline::max()) return Ending::closed;
    return TRY(TRY(sys::Process::open(pid())).await_exit(deadline_)) ? Ending::closed : Ending::timed_out;
}

bool Script::has_exited() const {
    siginfo_t child{};
    return waitid(P_PID, static_cast<id_t>(pid()), &child, WEXITED | WNOHANG | WNOWAIT) == 0 &&
           child.si_pid != 0;
}

Result<bool> Script::take_in_output() {
    std::array<char, 65536> chunk;
    const ssize_t count = TEMP_FAILURE_RETRY(read(pipe_.get(), chunk.data(), chunk.size()));
    if (count < 0) return fail_errno("cannot read a pipe");
    if (output_.size() > 2 * kept_output) output_.erase(0, kept_output);
    output_.append(chunk.data(), static_cast<size_t>(count));
    return count > 0;
}

Result<> Script::ask_for_advice() {
    sys::Pipe words = TRY(sys::make_pipe());
    const sys::Program holders(
        slurm::holders_path,
        {slurm::holders_name, std::string(name_of(run_.kind)), run_.name, std::to_string(run_.job),
         std::to_string(pid()), std::to_string(deadline_.time_since_epoch().count()),
         state::Directory::path_for(cs_spool_directory(), cs_node_name())},
        {}, {pipe_.get(), words.write_end.get(), -1});
    TRY(holders.start_as_orphan(sys::Program::Session::callers));
    advice_ = sys::LineReader(std::move(words.read_end));
    return {};
}

bool Script::take_in_advice() {
    for (const std::string& line : advice_.read()) {
        const auto level =
            line.starts_with(slurm::holders_error) ? slurm::LogLevel::error : slurm::LogLevel::info;
        slurm::write_log(level, line.substr(line.find(' ') + 1).c_str());
        if (line.starts_with(slurm::holders_release)) release_ = line.substr(slurm::holders_release.size());
    }
    if (advice_.fd() < 0) {
        slurm::log_error("{} is missing or has died, so the output of {} is waited for as on stock Slurm",
                         slurm::holders_name, describe());
    }
    return !release_.empty();
}

}  // namespace cleanstep::prep
