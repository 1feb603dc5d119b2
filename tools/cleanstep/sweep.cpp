#include "common/recover/sweep.h"

#include <unistd.h>

#include <csignal>
#include <nlohmann/json.hpp>

#include "common/state/settings.h"
#include "common/sys/file.h"
#include "tools/cleanstep/bounded.h"
#include "tools/cleanstep/node.h"
#include "tools/cleanstep/print_json.h"
#include "tools/cleanstep/terminal.h"

namespace cleanstep::tool {
namespace {

Result<> print_as_json(const Options& options, const std::vector<recover::Notice>& notices,
                       const recover::FollowUp& follow_up) {
    nlohmann::json listed = nlohmann::json::array();
    for (const recover::Notice& notice : notices) {
        listed.push_back(
            {{"level", notice.level == recover::Level::error ? "error" : "info"}, {"text", notice.text}});
    }
    const auto left = follow_up.milliseconds_left();
    return print_json({{"dry_run", options.dry_run},
                       {"notices", listed},
                       {"watch", follow_up.watch},
                       {"next_ms", left ? nlohmann::json(*left) : nlohmann::json()},
                       {"retry", follow_up.retry}});
}

// The sweep itself must not be abandoned half way, so a dead mount under its files is found beforehand.
Result<int> try_files(const Options& options, Terminal /*terminal*/) {
    TRY(open_node(options));
    state::load_settings();
    return 0;
}

}  // namespace

Result<int> run_sweep(const Options& options) {
    // The warden that reads the output may be gone before the work is done. Unlike SIG_IGN, a handler is not
    // passed on to ResumeCheck.
    std::signal(SIGPIPE, [](int) {});
    const auto print = [&](const std::string& lines) {
        if (!options.json) std::ignore = sys::write_all(STDOUT_FILENO, lines);
    };
    std::vector<recover::Notice> notices;
    const auto take_notice = [&](const recover::Notice& notice) {
        notices.push_back(notice);
        print(to_text(notice));
    };

    TRY(run_bounded(try_files, options));
    const Node node = TRY(open_node(options));
    const auto controller = slurm::make_controller(options.slurm_conf, node.name);
    const recover::FollowUp follow_up =
        TRY(recover::sweep(node.state, *controller, {node.name, options.dry_run}, take_notice));

    print(to_text(follow_up));
    if (options.json) TRY(print_as_json(options, notices, follow_up));
    return std::ranges::count(notices, recover::Level::error, &recover::Notice::level) == 0 ? 0 : 1;
}

}  // namespace cleanstep::tool
