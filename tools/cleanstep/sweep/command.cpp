#include <unistd.h>

#include <csignal>

#include "common/state/timing.h"
#include "common/sys/file.h"
#include "common/sys/process.h"
#include "tools/cleanstep/bounded.h"
#include "tools/cleanstep/node.h"
#include "tools/cleanstep/sweep/sweep.h"
#include "tools/cleanstep/terminal.h"

namespace cleanstep::tool {
namespace {

Result<> print_as_json(const Options& options, const std::vector<state::Notice>& notices,
                       const state::FollowUp& follow_up) {
    Json listed = Json::array();
    for (const state::Notice& notice : notices) {
        listed.push_back(
            {{"level", notice.level == state::Level::error ? "error" : "info"}, {"text", notice.text}});
    }
    const auto left = follow_up.milliseconds_left();
    return print_json({{"dry_run", options.dry_run},
                       {"notices", listed},
                       {"watch", follow_up.watch},
                       {"next_ms", left ? Json(*left) : Json()},
                       {"retry", follow_up.retry}});
}

// By hand, slurm.conf or the spool may be on a dead mount, which is better named than waited for.
Result<int> try_node(const Options& options, Terminal /*terminal*/) {
    TRY(open_node(options));
    return 0;
}

// Watching one that has exited, but is not reaped yet, would start sweep after sweep.
state::FollowUp without_exited(state::FollowUp follow_up) {
    const auto has_exited = [](pid_t pid) {
        const auto process = sys::Process::open(pid);
        return process ? process->await_exit(sys::Clock::now()).value_or(false) : process.error().is_gone();
    };
    if (std::erase_if(follow_up.watch, has_exited) != 0)
        follow_up.again_within(std::chrono::milliseconds(500));
    return follow_up;
}

}  // namespace

Result<int> run_sweep(const Options& options) {
    // The warden that reads the output may be gone before the work is done. Unlike SIG_IGN, a handler is not
    // passed on to ResumeCheck.
    std::signal(SIGPIPE, [](int) {});
    const auto print = [&](const std::string& lines) {
        if (!options.json) std::ignore = sys::write_all(STDOUT_FILENO, lines);
    };
    std::vector<state::Notice> notices;
    const auto take_notice = [&](const state::Notice& notice) {
        notices.push_back(notice);
        print(to_text(notice));
    };

    TRY(run_bounded(try_node, options));
    // A sweep may be killed at any point, and the next one carries on.
    alarm(static_cast<unsigned>(state::longest_sweep.count()));
    const Node node = TRY(open_node(options));
    const auto controller = slurm::make_controller(node.state.path(), options.slurm_conf, node.name);
    const state::FollowUp follow_up =
        without_exited(TRY(sweep::run(node.state, *controller, {node.name, options.dry_run}, take_notice)));

    print(to_text(follow_up));
    if (options.json) TRY(print_as_json(options, notices, follow_up));
    return std::ranges::count(notices, state::Level::error, &state::Notice::level) == 0 ? 0 : 1;
}

}  // namespace cleanstep::tool
