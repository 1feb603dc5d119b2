// The part of machine.h that touches the site's own files and programs.
#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <csignal>

#include "common/state/site_check.h"
#include "common/sys/disposable.h"
#include "common/sys/file.h"
#include "common/sys/process.h"
#include "common/sys/program.h"
#include "tools/cleanstep/sweep/machine.h"

namespace cleanstep::sweep {
namespace {

// A drain waits for it.
constexpr auto file_patience = std::chrono::seconds(2);

std::string last_words(int output) {
    constexpr off_t enough = 4096;
    lseek(output, std::max<off_t>(lseek(output, 0, SEEK_END) - enough, 0), SEEK_SET);
    const std::string line = sys::printable(sys::last_line(sys::read_all(output).value_or("")));
    return line.empty() ? "" : ": " + line;
}

}  // namespace

// Once another process has read the file, this one can too. The alarm of the whole sweep covers the rest.
std::optional<state::Settings> read_settings() {
    const auto answer =
        sys::ask_disposable([] { return state::load_settings().problems.size(); }, file_patience);
    return answer ? std::optional(state::load_settings()) : std::nullopt;
}

bool gives_verdict(const std::string& health_check) {
    return state::status_is_verdict(health_check, file_patience);
}

Result<> run_check(const std::vector<std::string>& command, const std::string& node, sys::Deadline deadline) {
    // A file rather than a pipe, so that nothing the program leaves running is waited for.
    const sys::Fd output(memfd_create("resume-check", MFD_CLOEXEC));
    if (!output) return fail_errno("cannot make a file for its output");
    const sys::Program check(
        command.front(), command,
        {"SLURMD_NODENAME=" + node, "PATH=/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin"},
        {-1, output.get(), output.get()});
    const pid_t pid = TRY(check.start_as_group_leader());

    if (!TRY(TRY(sys::Process::open(pid)).await_exit(deadline))) {
        killpg(pid, SIGKILL);
        return fail(ETIMEDOUT, "it ran out of time{}", last_words(output.get()));
    }
    const int status = TRY(sys::reap(pid));
    if (status == 0) return {};
    return fail(EINVAL, "{}{}", sys::describe_status(status), last_words(output.get()));
}

}  // namespace cleanstep::sweep
