// cleanstep-reaper. task/reaper starts it, in one of three ways.
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cstdlib>
#include <span>

#include "common/slurm/reaper.h"
#include "common/sys/file.h"
#include "common/sys/signals.h"
#include "tools/reaper/hold.h"

using namespace cleanstep;

namespace {

// It starts as slurmstepd's parent and as a subreaper, so the step's orphans come to it.
int reap_step() {
    // A zombie counts against its user's process limit, so hundreds of busy tasks must not starve us.
    setpriority(PRIO_PROCESS, 0, PRIO_MIN);
    while (wait(nullptr) > 0 || errno == EINTR) {
    }
    return EXIT_SUCCESS;
}

// Slurm has run it as a prolog or epilog. `reply` names a file for the environment, and a pipe to say so.
Result<> hand_over_environment(std::string_view reply) {
    const auto paths = sys::split(reply, ' ');
    if (paths.size() != 2) return fail(EINVAL, "{} is malformed", slurm::reaper_reply_variable);
    const sys::Fd file = TRY(sys::open_at(AT_FDCWD, std::string(paths[0]), O_WRONLY | O_NONBLOCK));
    // A slurmd that has just executed itself anew uses that number for some other file.
    if (fcntl(file.get(), F_GET_SEALS) < 0) return fail(ESTALE, "slurmd no longer waits for the environment");
    TRY(sys::write_all(file.get(), TRY(sys::read_file(AT_FDCWD, "/proc/self/environ"))));
    return sys::write_file(AT_FDCWD, std::string(paths[1]), "!");
}

Result<> attend(std::span<char*> arguments) {
    const char* const reply = getenv(slurm::reaper_reply_variable);
    if (arguments.empty() && reply != nullptr) return hand_over_environment(reply);
    if (!arguments.empty() && std::string_view(arguments[0]) == slurm::reaper_holders_mode) {
        return reaper::attend_holders(TRY(reaper::parse_exited_script(arguments.subspan(1))));
    }
    return fail(EINVAL, "this program is for task/reaper to start: see task_reaper(8)");
}

}  // namespace

int main(int argc, char** argv) {
    prctl(PR_SET_NAME, slurm::reaper_name);
    sys::unblock_signals();
    if (argc == 2 && std::string_view(argv[1]) == slurm::reaper_step_mode) return reap_step();

    const Result<> outcome = attend(std::span(argv, static_cast<size_t>(argc)).subspan(argc > 0 ? 1 : 0));
    if (outcome) return EXIT_SUCCESS;
    std::ignore =
        sys::write_all(STDERR_FILENO, sys::format("{}: {}\n", slurm::reaper_name, outcome.error().message));
    return EXIT_FAILURE;
}
