#include "tools/cleanstep/views/status.h"

#include <algorithm>
#include <ctime>

#include "tools/cleanstep/bounded.h"
#include "tools/cleanstep/diagnose/summary.h"
#include "tools/cleanstep/views/incidents.h"
#include "tools/cleanstep/views/json_views.h"
#include "tools/cleanstep/views/words.h"

namespace cleanstep::tool {
namespace {

using sys::printable;

Style style_of(StepState state) {
    if (state == StepState::stuck) return Style::bad;
    return state == StepState::overdue || state == StepState::abandoned || state == StepState::stopped
               ? Style::warning
               : Style::plain;
}

Cell describe(WardenState warden) {
    if (warden == WardenState::running) return {"running", Style::good};
    if (warden == WardenState::missing) return {"not running", Style::bad};
    return "unused: the tracker is not proctrack/lockedcgroup";
}

void add_steps(const std::vector<Step>& steps, Page& page) {
    std::set<uid_t> users;
    for (const Step& step : steps) users.insert(step.lease.user);
    const auto names = name_users(users);
    std::vector<Row> rows;
    rows.reserve(steps.size());
    for (const auto& [lease, state] : steps) {
        rows.push_back({printable(lease.shown_id()),
                        names.at(lease.user),
                        age_in_words(lease.created),
                        std::to_string(lease.manager),
                        {std::string(name_of(state)), style_of(state)}});
    }
    page.heading(sys::format("Steps ({})", steps.size()));
    if (!rows.empty()) page.table({"STEP", "USER", "AGE", "STEPD", "STATE"}, std::move(rows), 2);
}

std::string describe_hold(const state::HeldScript& script) {
    std::string words = sys::format("{}, held by {} (pid {})", printable(script.name),
                                    printable(script.holder_name), script.holder);
    if (script.holder_count > 1) words += sys::format(" and {} more", script.holder_count - 1);
    words += sys::format(": {}", state::name_of(script.reason));
    if (script.ends) words += ", the wait ends in " + duration_in_words(*script.ends - time(nullptr));
    return words;
}

void add_scripts(const std::vector<state::HeldScript>& scripts, Page& page) {
    std::vector<Row> rows;
    rows.reserve(scripts.size());
    for (const state::HeldScript& script : scripts) {
        rows.push_back({script.job == 0 ? "?" : std::to_string(script.job), printable(script.kind),
                        age_in_words(script.since), describe_hold(script)});
    }
    page.heading(sys::format("Held scripts ({})", scripts.size()));
    if (!rows.empty()) page.table({"JOB", "KIND", "FOR", "SCRIPT"}, std::move(rows), 2);
}

void add_slow(const std::vector<state::Incident>& slow, Page& page) {
    if (slow.empty()) return;
    std::vector<Row> rows;
    rows.reserve(slow.size());
    for (const state::Incident& incident : slow) {
        rows.push_back({incident.shown_job(), age_in_words(incident.timeline.front().time_ms / 1000),
                        std::to_string(awaited_process(incident)),
                        sys::format("{}: {}", incident.subject(), incident.summary)});
    }
    page.heading(sys::format("Slow ({})", slow.size()));
    page.table({"JOB", "FOR", "PID", "WHAT"}, std::move(rows), 2);
}

void add_settings(const state::Settings& settings, Page& page) {
    std::vector<Row> rows;
    for (const state::SettingText& setting : state::list_settings(settings)) {
        rows.push_back(
            {sys::format("{}={}", setting.key, printable(setting.value)),
             {setting.source.describe(), setting.source.is_default() ? Style::faint : Style::plain}});
    }
    page.heading("Settings");
    page.table(rows, 2);
}

Result<int> print_status(const Options& options, Terminal terminal) {
    const Snapshot snapshot = TRY(take_snapshot(TRY(open_node(options))));
    if (options.json) {
        TRY(print_status_json(snapshot));
    } else {
        Page page(terminal);
        lay_out_status(snapshot, page);
        TRY(page.print());
    }
    return judge(snapshot).problems.empty() ? 0 : 1;
}

}  // namespace

Health judge(const Snapshot& snapshot) {
    Health health;
    for (const state::Incident& incident : snapshot.open_incidents) {
        if (is_stuck(incident)) {
            health.problems.push_back(sys::format("{} is stuck: {} (see cleanstep incidents {})",
                                                  incident.subject(), incident.summary,
                                                  incident.shown_job()));
        } else if (incident.cleared_ms && incident.drained) {
            health.warnings.push_back(sys::format("{} is {}, and the node has yet to return to service",
                                                  incident.subject(),
                                                  incident.script ? "no longer blocked" : "gone"));
        }
    }
    // No problem, since a health check would drain the node for it.
    for (const state::Incident& incident : snapshot.slow)
        health.warnings.push_back(
            sys::format("{} is slow (see cleanstep incidents {})", incident.subject(), incident.shown_job()));
    for (const auto& [lease, process] : snapshot.blocked) {
        health.warnings.push_back(sys::format("step {} is running, but {} (pid {})",
                                              printable(lease.shown_id()), diagnose::summarize({&process, 1}),
                                              process.pid));
    }
    if (!snapshot.kept_out.empty())
        health.warnings.push_back("the node stays drained until an admin resumes it: " + snapshot.kept_out);
    if (snapshot.warden == WardenState::missing) {
        health.problems.emplace_back(
            "the warden is not running, so a stuck step would go unnoticed: is slurmd up?");
    }
    for (const Step& step : snapshot.steps) {
        if (step.state == StepState::stopped)
            health.warnings.push_back(
                sys::format("the slurmstepd of step {} is stopped", printable(step.lease.shown_id())));
        if (step.state != StepState::abandoned) continue;
        health.warnings.push_back(
            sys::format("step {} has lost its slurmstepd, and is cleaned up once its job has ended",
                        printable(step.lease.shown_id())));
    }
    if (snapshot.spool_is_full) {
        health.warnings.push_back(printable(snapshot.directory) + " is full, so new steps may go unrecorded");
    }
    for (const std::string& damage : snapshot.damaged) health.warnings.push_back("damaged record " + damage);
    for (const auto& problem : snapshot.settings.problems) health.warnings.push_back(problem.describe());
    return health;
}

void lay_out_status(const Snapshot& snapshot, Page& page) {
    const Health health = judge(snapshot);
    const bool is_waiting =
        !snapshot.slow.empty() || std::ranges::count(snapshot.steps, StepState::stopped, &Step::state) != 0;
    const Cell summary = !health.problems.empty()    ? Cell("needs attention", Style::bad)
                         : stays_drained(snapshot)   ? Cell("stays drained", Style::warning)
                         : !snapshot.blocked.empty() ? Cell("a job is blocked", Style::warning)
                         : is_waiting                ? Cell("a job is waiting", Style::warning)
                                                     : Cell("healthy", Style::good);
    std::vector<Row> rows{
        {"Node", printable(snapshot.node)}, {"Health", summary}, {"Warden", describe(snapshot.warden)}};
    for (const std::string& problem : health.problems) rows.push_back({{"Problem", Style::bad}, problem});
    for (const std::string& warning : health.warnings) rows.push_back({{"Warning", Style::warning}, warning});
    page.table(rows);
    add_steps(snapshot.steps, page);
    add_slow(snapshot.slow, page);
    add_scripts(snapshot.held_scripts, page);
    add_settings(snapshot.settings, page);
}

Result<int> run_status(const Options& options) {
    return run_bounded(print_status, options);
}

}  // namespace cleanstep::tool
