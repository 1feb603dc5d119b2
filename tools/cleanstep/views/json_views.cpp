#include "tools/cleanstep/views/json_views.h"

#include <sys/wait.h>

#include "common/slurm/dialect.h"
#include "tools/cleanstep/diagnose/json.h"
#include "tools/cleanstep/diagnose/summary.h"
#include "tools/cleanstep/terminal.h"
#include "tools/cleanstep/views/advice.h"
#include "tools/cleanstep/views/footprint.h"
#include "tools/cleanstep/views/status.h"

namespace cleanstep::tool {
namespace {

using sys::printable;

constexpr int format_version = 1;

Json or_null(const std::optional<int64_t>& number) {
    return number ? Json(*number) : Json();
}

template <typename Item>
Json array_of(const std::vector<Item>& items, Json (*view)(const Item&)) {
    Json array = Json::array();
    for (const Item& item : items) array.push_back(view(item));
    return array;
}

Json lease_json(const state::Lease& lease) {
    return {{"job", lease.job},
            {"job_name", slurm::shown_job(lease.job, lease.job_name)},
            {"step", printable(lease.step)},
            {"user", lease.user},
            {"slurmstepd", lease.manager},
            {"cgroup", printable(lease.cgroup.directory)}};
}

Json step_json(const Step& step) {
    Json json = lease_json(step.lease);
    json["state"] = name_of(step.state);
    json["started"] = step.lease.created;
    return json;
}

Json blocked_json(const BlockedStep& step) {
    Json json = lease_json(step.lease);
    json.update({{"process", step.process.pid},
                 {"cause", name_of(step.process.cause())},
                 {"summary", diagnose::summarize({&step.process, 1})}});
    return json;
}

Json script_json(const state::HeldScript& script) {
    return {{"job", script.job == 0 ? Json() : Json(script.job)},
            {"kind", printable(script.kind)},
            {"name", printable(script.name)},
            {"since", script.since},
            {"reason", state::name_of(script.reason)},
            {"ends", or_null(script.ends)},
            {"holder", script.holder},
            {"holder_name", printable(script.holder_name)},
            {"holder_count", script.holder_count}};
}

Json run_json(const state::ScriptRun& run) {
    const bool has_ended = run.ended_ms != 0;
    return {{"job", run.job},
            {"kind", name_of(run.kind)},
            {"name", printable(run.name)},
            {"started_ms", run.started_ms},
            {"ended_ms", has_ended ? Json(run.ended_ms) : Json()},
            {"exit_code", has_ended && WIFEXITED(run.status) ? Json(WEXITSTATUS(run.status)) : Json()},
            {"signal", has_ended && WIFSIGNALED(run.status) ? Json(WTERMSIG(run.status)) : Json()},
            {"last_line", printable(run.last_line)}};
}

Json recent_runs_json(const std::vector<state::ScriptRun>& runs) {
    constexpr ptrdiff_t shown = 100;
    return array_of({runs.end() - std::min(shown, std::ssize(runs)), runs.end()}, run_json);
}

Json setting_json(const state::SettingText& setting) {
    return {{"key", setting.key}, {"value", printable(setting.value)}, {"source", setting.source.describe()}};
}

Json event_json(const state::Event& event) {
    return {{"time_ms", event.time_ms}, {"text", event.text}};
}

Json incident_json(const state::Incident& incident) {
    Json json = lease_json(incident.lease);
    json.update({{"id", printable(incident.id())},
                 {"job_name", incident.shown_job()},
                 {"job_end", incident.job ? incident.job->end : ""},
                 {"trouble", state::name_of(incident.trouble)},
                 {"state", progress_of(incident)},
                 {"opened_ms", incident.opened_ms},
                 {"cleared_ms", or_null(incident.cleared_ms)},
                 {"closed_ms", or_null(incident.closed_ms)},
                 {"summary", incident.summary},
                 {"drained", incident.drained},
                 {"outcome", incident.outcome},
                 {"script", incident.script ? Json(printable(incident.script->name)) : Json()}});
    return json;
}

Json slow_json(const state::Incident& incident) {
    Json json = incident_json(incident);
    json.update({{"since_ms", incident.timeline.front().time_ms}, {"process", awaited_process(incident)}});
    return json;
}

Json report_json(const state::Incident& incident) {
    Json json = incident_json(incident);
    json["timeline"] = array_of(incident.timeline, event_json);
    json["processes"] = incident.processes;
    const Footprint footprint = measure_footprint(incident.processes);
    json["tied_up"] = {{"cpus", footprint.cpus},
                       {"cores", footprint.cores},
                       {"numa_nodes", footprint.numa_nodes},
                       {"resident_kib", footprint.resident_kib}};
    json["advice"] = advise(incident, incident.processes);
    return json;
}

}  // namespace

Result<> print_status_json(const Snapshot& snapshot) {
    const Health health = judge(snapshot);
    return print_json({{"format", format_version},
                       {"node", printable(snapshot.node)},
                       {"healthy", health.problems.empty()},
                       {"problems", health.problems},
                       {"warnings", health.warnings},
                       {"warden", name_of(snapshot.warden)},
                       {"steps", array_of(snapshot.steps, step_json)},
                       {"open_incidents", array_of(snapshot.open_incidents, incident_json)},
                       {"slow", array_of(snapshot.slow, slow_json)},
                       {"blocked", array_of(snapshot.blocked, blocked_json)},
                       {"stays_drained", stays_drained(snapshot)},
                       {"held_scripts", array_of(snapshot.held_scripts, script_json)},
                       {"script_runs", recent_runs_json(snapshot.script_runs)},
                       {"settings", array_of(state::list_settings(snapshot.settings), setting_json)}});
}

Result<> print_incidents_json(const IncidentList& list) {
    return print_json({{"format", format_version},
                       {"node", printable(list.node)},
                       {"incidents", array_of(list.incidents, list.job ? report_json : incident_json)},
                       {"damaged", list.damaged}});
}

}  // namespace cleanstep::tool
