// The part of machine.h that touches the site's own files and programs.
#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <csignal>

#include "common/recover/machine.h"
#include "common/state/site_check.h"
#include "common/sys/disposable.h"
#include "common/sys/file.h"
#include "common/sys/process.h"
#include "common/sys/program.h"

namespace cleanstep::recover {
namespace {

// A drain waits for it.
constexpr auto file_patience = std::chrono::seconds(2);

// Nothing if the work does not end in time.
std::optional<std::string> ask_apart(const std::function<std::string()>& work) {
    const auto said =
        sys::run_disposable([&](int output) { std::ignore = sys::write_all(output, '=' + work()); },
                            sys::from_now(file_patience));
    if (!said || said->timed_out || said->text.empty()) return std::nullopt;
    return said->text.substr(1);
}

std::string last_words(int output) {
    constexpr off_t enough = 4096;
    lseek(output, std::max<off_t>(lseek(output, 0, SEEK_END) - enough, 0), SEEK_SET);
    const std::string line = sys::printable(sys::last_line(sys::read_all(output).value_or("")));
    return line.empty() ? "" : ": " + line;
}

}  // namespace

// Once another process has read the file, this one can too. The alarm of the whole sweep covers the rest.
std::optional<state::Settings> read_settings() {
    const auto try_out = [] {
        state::load_settings();
        return std::string();
    };
    return ask_apart(try_out) ? std::optional(state::load_settings()) : std::nullopt;
}

bool gives_verdict(const std::string& health_check) {
    return ask_apart([&] { return state::status_is_verdict(health_check) ? "yes" : "no"; }) == "yes";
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

}  // namespace cleanstep::recover
