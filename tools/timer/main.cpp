// cleanstep-timer, the hook that Slurm runs as UnkillableStepProgram, through the link STATE/hooks/LEASE. It
// runs the site's own program, and then reads the node's state at the last moment before Slurm overwrites the
// reason.
#include <sys/resource.h>
#include <unistd.h>

#include <csignal>
#include <cstdlib>
#include <thread>

#include "common/clients/fired_timer.h"
#include "common/state/lease_file.h"
#include "common/sys/file.h"
#include "common/sys/process.h"
#include "common/sys/program.h"
#include "common/sys/signals.h"

using namespace cleanstep;
using namespace std::chrono_literals;

namespace {

using WallClock = std::chrono::system_clock;

// Slurm kills this hook after 300 s, as it would have the site's program.
constexpr auto site_programs_time = 299500ms;
constexpr unsigned seconds_for_the_controller = 15;
constexpr auto time_to_exit = 4ms;
constexpr auto least_lead = 25ms;

Result<> run_site_program(const std::string& path) {
    if (path.empty()) return {};
    std::vector<std::string> environment;
    for (char** variable = environ; *variable != nullptr; ++variable) environment.emplace_back(*variable);
    const sys::Program program(path, {path}, std::move(environment),
                               {STDIN_FILENO, STDOUT_FILENO, STDERR_FILENO});
    const pid_t pid = TRY(program.start_as_group_leader());
    if (!TRY(TRY(sys::Process::open(pid)).await_exit(sys::from_now(site_programs_time))))
        killpg(pid, SIGKILL);
    return {};
}

// Slurm's timer fires on a whole second of the wall clock. Slurm then sees once a second whether this hook
// has ended, and drains the node at once if it has. A controller too slow for that is asked earlier the next
// time.
Result<state::Sighting> look_just_before_drain(slurm::Controller& controller) {
    constexpr int most_tries = 3;
    WallClock::duration lead = least_lead;
    for (int tries = 1;; ++tries) {
        const auto slurms_check = std::chrono::ceil<std::chrono::seconds>(WallClock::now() + lead);
        std::this_thread::sleep_until(slurms_check - lead);
        const WallClock::time_point asked = WallClock::now();
        slurm::NodeView node = TRY(controller.look());
        const WallClock::time_point answered = WallClock::now();
        if (answered + time_to_exit <= slurms_check || tries == most_tries) {
            return state::Sighting{std::move(node), sys::now_ms()};
        }
        lead = answered - asked + least_lead;
    }
}

Result<> attend(const std::string& link) {
    const size_t slash = link.rfind('/');
    const std::string lease_name = link.substr(slash + 1);
    const state::Directory state = TRY(state::Directory::open(link.substr(0, link.rfind('/', slash - 1))));
    const state::Lease lease = TRY(TRY(state::read_lease(state, lease_name)).lease);
    // On a full spool the site's program must still run.
    const Result<sys::Fd> record = state::announce_fired_timer(state, lease);
    const Result<> ran = run_site_program(lease.unkillable_program);
    if (!record) return Failure(record.error());
    if (!ran) return Failure(ran.error());

    // Slurm's drain waits for us. If a busy node put off our exit, it would follow the look by a whole
    // second.
    setpriority(PRIO_PROCESS, 0, PRIO_MIN);
    sys::unblock_signals();
    signal(SIGALRM, SIG_DFL);
    alarm(seconds_for_the_controller);
    const auto controller =
        slurm::make_controller(state.path(), "", state.path().substr(state.path().rfind('/') + 1));
    // Loads Slurm's plugins, which would otherwise take up the last moment.
    controller->policy();
    TRY(sys::write_all(record->get(), to_json(TRY(look_just_before_drain(*controller)))));
    _exit(EXIT_SUCCESS);
}

}  // namespace

int main(int argc, char** argv) {
    const Result<> outcome = attend(argc > 0 ? argv[0] : "");
    if (outcome) return EXIT_SUCCESS;
    std::ignore =
        sys::write_all(STDERR_FILENO, sys::format("cleanstep-timer: {}\n", outcome.error().message));
    return EXIT_FAILURE;
}
