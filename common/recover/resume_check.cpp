#include "common/recover/resume_check.h"

#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <csignal>

#include "common/sys/file.h"
#include "common/sys/process.h"
#include "common/sys/program.h"

namespace cleanstep::recover {
namespace {

std::string last_words(int output) {
    constexpr off_t enough = 4096;
    lseek(output, std::max<off_t>(lseek(output, 0, SEEK_END) - enough, 0), SEEK_SET);
    const std::string line = sys::printable(sys::last_line(sys::read_all(output).value_or("")));
    return line.empty() ? "" : ": " + line;
}

}  // namespace

Result<> run_resume_check(const std::string& program, const std::string& node, sys::Deadline deadline) {
    // A file rather than a pipe, so that nothing the program leaves running is waited for.
    const sys::Fd output(memfd_create("resume-check", MFD_CLOEXEC));
    if (!output) return fail_errno("cannot make a file for its output");
    const sys::Program check(
        program, {program},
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
