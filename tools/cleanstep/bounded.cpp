#include "tools/cleanstep/bounded.h"

#include <unistd.h>

#include "common/sys/disposable.h"
#include "common/sys/file.h"
#include "tools/cleanstep/diagnose/examine.h"
#include "tools/cleanstep/diagnose/summary.h"

namespace cleanstep::tool {
namespace {

constexpr auto patience = std::chrono::seconds(10);

Failure give_up(pid_t worker) {
    const auto found = diagnose::examine({&worker, 1}, sys::from_now(std::chrono::seconds(1)));
    const bool is_known = found && !found->empty() && found->front().cause() != diagnose::Cause::unknown;
    return fail(ETIMEDOUT, "gave up after {} s: {}", patience.count(),
                is_known ? diagnose::summarize(*found) : "slurm.conf or another file does not answer");
}

}  // namespace

Result<int> run_bounded(BoundedRun* run, const Options& options) {
    const Terminal terminal = Terminal::detect();
    const auto work = [&](const sys::Send& send) -> Result<> {
        send(sys::to_part(TRY(run(options, terminal))));
        return {};
    };
    const sys::Deadline deadline = sys::from_now(patience);
    const sys::Answer answer = TRY(sys::run_disposable(work, deadline));
    if (answer.failure && sys::has_passed(deadline)) return give_up(answer.worker);
    TRY(sys::write_all(STDOUT_FILENO, answer.printed));
    if (answer.failure) return Failure(*answer.failure);
    return sys::from_part<int>(answer.parts.front());
}

}  // namespace cleanstep::tool
