// cleanstep-holders. The prep plugin starts it when a script has exited and something still holds its output.

#include <sys/stat.h>
#include <unistd.h>

#include <array>
#include <csignal>
#include <cstdlib>
#include <span>

#include "common/sys/program.h"
#include "common/sys/signals.h"
#include "tools/holders/hold_report.h"

namespace cleanstep::holders {
namespace {

constexpr int scripts_output = STDIN_FILENO;

// Read for each held script, so that a change needs no restart.
Graces load_graces() {
    const state::Settings settings = state::load_settings();
    for (const auto& problem : settings.problems) log_error(problem.describe());
    return graces_from(settings);
}

// Whether the last holder has let go, or Slurm has stopped waiting by itself. No event is asked for, so only
// the loss of a pipe's other end wakes the poll.
Result<bool> is_over_by(sys::Deadline deadline) {
    std::array<pollfd, 2> pipes{{{scripts_output, 0, 0}, {STDOUT_FILENO, 0, 0}}};
    return sys::poll_until(pipes, deadline);
}

// True when a grace has run out, false if the wait was over before.
Result<bool> await_end_of_grace(const ExitedScript& script, HoldReport& report) {
    struct stat pipe {};
    if (fstat(scripts_output, &pipe) != 0) return fail_errno("cannot examine the script's output");
    HolderSurvey survey(script.pid, pipe.st_ino);
    const Graces graces = load_graces();
    Past past{sys::Clock::now()};
    for (;;) {
        // A slow look must not count as time that the holders spent idle.
        const sys::Deadline began = sys::Clock::now();
        const Holders holders = TRY(survey.look());
        if (TRY(is_over_by(began))) return false;
        past = remember(past, holders.holding, sys::Clock::now());
        const Wait wait = judge(past, holders.holding, graces);
        report.update(holders, wait);
        if (wait.is_due(began)) return true;
        if (TRY(is_over_by(next_look(wait, sys::Clock::now())))) return false;
    }
}

// Until its end or the deadline.
Result<> discard_output(sys::Deadline deadline) {
    std::array<char, 16384> chunk;
    while (!sys::has_passed(deadline) && TRY(sys::poll_until(scripts_output, POLLIN, deadline))) {
        const ssize_t count = read(scripts_output, chunk.data(), chunk.size());
        if (count == 0) break;
        if (count < 0) return fail_errno("cannot read the script's output");
    }
    return {};
}

// True if Slurm has left the script's process group to us. Being in it keeps its number from going to
// another.
Result<bool> take_over_when_due(const ExitedScript& script) {
    HoldReport report(script);
    if (!TRY(await_end_of_grace(script, report))) return false;
    const bool has_joined = setpgid(0, script.pid) == 0;
    report.release();
    return has_joined;
}

// PROGRAM KIND PATH JOB PID DEADLINE STATE_DIRECTORY
Result<ExitedScript> parse_exited_script(std::span<char*> arguments) {
    if (arguments.size() != 7) return fail(EINVAL, "expected KIND PATH JOB PID DEADLINE STATE_DIRECTORY");
    const auto job = sys::parse_number<uint32_t>(arguments[3]);
    const auto pid = sys::parse_number<pid_t>(arguments[4]);
    const auto deadline = sys::parse_number<sys::Clock::rep>(arguments[5]);
    if (!job || pid.value_or(0) <= 1 || !deadline)
        return fail(EINVAL, "JOB, PID or DEADLINE is no valid number");
    return ExitedScript{
        arguments[1], arguments[2], *job, *pid, sys::Deadline(sys::Clock::duration(*deadline)), arguments[6]};
}

// The script's output is our standard input, and Slurm reads our standard output. Tells it when to stop
// waiting, and from then on reads the output in its place, so that the holders can go on writing.
Result<> attend(const ExitedScript& script) {
    // A holder may signal its whole group, and slurmd may be gone. Only the end of the output ends us.
    const sys::SignalsBlocked for_good;
    const bool has_group = TRY(take_over_when_due(script));
    // Until Slurm hangs up, the output is Slurm's to read.
    TRY(sys::poll_until(STDOUT_FILENO, 0, sys::Deadline::max()));
    if (has_group) {
        // Slurm would have ended the group at either of these moments.
        TRY(discard_output(script.deadline));
        setpgid(0, 0);
        sys::end_process_group(script.pid);
    }
    return discard_output(sys::Deadline::max());
}

}  // namespace
}  // namespace cleanstep::holders

using namespace cleanstep;

int main(int argc, char** argv) {
    const Result<> outcome = [&]() -> Result<> {
        return holders::attend(TRY(holders::parse_exited_script(std::span(argv, static_cast<size_t>(argc)))));
    }();
    if (outcome) return EXIT_SUCCESS;
    holders::log_error(outcome.error().message);
    return EXIT_FAILURE;
}
