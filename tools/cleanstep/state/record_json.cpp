// The JSON form of incidents, counters and custody.
#include <algorithm>
#include <array>
#include <stdexcept>

#include "common/state/container_record.h"
#include "tools/cleanstep/diagnose/json.h"
#include "tools/cleanstep/state/incident.h"
#include "tools/cleanstep/state/node_records.h"

namespace cleanstep::state {
namespace {

// For the troubles that format 1 lacks, so that a release which knows only that leaves them alone.
constexpr int newest_incident_format = 2;
constexpr std::array<std::string_view, 7> trouble_names{
    "unkillable", "blocked_manager", "abandoned", "stalled_manager", "blocked_script", "containers", "slow"};
constexpr std::array<std::string_view, 4> standing_names{"unknown", "in_service", "drained_by_other",
                                                         "failed_by_other"};

constexpr std::array<std::pair<const char*, uint64_t Counters::*>, 8> totals{{
    {"stuck_steps", &Counters::stuck_steps},
    {"abandoned_steps", &Counters::abandoned_steps},
    {"drains", &Counters::drains},
    {"resumes", &Counters::resumes},
    {"reasons_restored", &Counters::reasons_restored},
    {"damaged_records", &Counters::damaged_records},
    {"controller_messages", &Counters::controller_messages},
    {"controller_failures", &Counters::controller_failures},
}};

template <typename Enum, size_t count>
Enum read_name(const Json& json, const std::array<std::string_view, count>& names) {
    const auto* const found = std::ranges::find(names, json.get<std::string>());
    if (found == names.end()) throw std::invalid_argument("unknown name " + json.dump());
    return static_cast<Enum>(found - names.begin());
}

std::optional<int64_t> read_optional_time(const Json& json) {
    return json.is_null() ? std::nullopt : std::optional(read_time(json));
}

Json or_null(const std::optional<int64_t>& time) {
    return time ? Json(*time) : Json();
}

void read_subject(const Json& json, Incident& incident) {
    if (incident.trouble == Trouble::containers) {
        json.at("job_id").get_to(incident.lease.job);
        json.at("user").get_to(incident.lease.user);
        json.at("boot_id").get_to(incident.lease.boot_id);
        incident.lease.step = containers_step;
        return;
    }
    if (!json.contains("script")) {
        const auto lease = parse_lease(json.at("lease").get<std::string>());
        if (!lease) throw std::invalid_argument("its step record: " + lease.error().message);
        incident.lease = *lease;
        return;
    }
    incident.script = parse_script_run(json.at("script").get<std::string>());
    if (!incident.script) throw std::invalid_argument("its script cannot be read");
    incident.lease.job = incident.script->job;
    incident.lease.step = name_of(incident.script->kind);
    json.at("boot_id").get_to(incident.lease.boot_id);
}

Incident incident_from(const Json& json) {
    Incident incident;
    incident.trouble = read_name<Trouble>(json.at("trouble"), trouble_names);
    read_subject(json, incident);
    json.at("node").get_to(incident.node);
    incident.opened_ms = read_time(json.at("opened_ms"));
    incident.cleared_ms = read_optional_time(json.at("cleared_ms"));
    incident.closed_ms = read_optional_time(json.at("closed_ms"));
    json.at("summary").get_to(incident.summary);
    if (!json.at("diagnosis").is_null()) json.at("diagnosis").get_to(incident.processes);
    json.at("drained").get_to(incident.drained);
    json.at("outcome").get_to(incident.outcome);
    for (const Json& event : json.at("timeline")) {
        incident.timeline.push_back({read_time(event.at("time_ms")), event.at("text").get<std::string>()});
    }
    if (json.contains("standstill")) {
        const Json& still = json.at("standstill");
        incident.standstill = {still.at("wait").get<std::string>(), still.at("wakeups").get<uint64_t>(),
                               read_time(still.at("since_ms")), read_time(still.at("seen_ms"))};
    }
    incident.next_look_ms = read_time(json.value("next_look_ms", Json(0)));
    incident.asked_for_reboot = json.value("asked_for_reboot", false);
    if (json.contains("job")) {
        const Json& job = json.at("job");
        incident.job = {job.at("name"), std::nullopt, job.at("end")};
        if (job.contains("user")) incident.job->user = job.at("user").get<uid_t>();
    }
    incident.is_in_history = json.value("is_in_history", false);
    return incident;
}

Counters counters_from(const Json& json) {
    Counters counters;
    for (const auto& [name, member] : totals) json.at(name).get_to(counters.*member);
    for (const Json& time : json.at("recent_resumes_ms"))
        counters.recent_resumes_ms.push_back(read_time(time));
    return counters;
}

Custody custody_from(const Json& json) {
    return {
        .standing = read_name<Standing>(json.at("standing"), standing_names),
        .other_reason = read_exact_text(json.at("other_reason")),
        .looked_at = read_time(json.at("looked_at")),
        .reasons = json.at("reasons").get<std::vector<std::string>>(),
        .heading = json.value("heading", Custody{}.heading),
        .cause = json.at("cause").get<std::string>(),
        .steps = json.at("steps").get<std::vector<std::string>>(),
        .changed_ms = read_time(json.at("changed_ms")),
        .resumed_ms = read_time(json.at("resumed_ms")),
        // The first release wrote none of these.
        .announced_at = read_time(json.value("announced_at", Json(0))),
        .told_ms = read_time(json.value("told_ms", Json(0))),
        .in_service_ms = read_time(json.value("in_service_ms", Json(0))),
        .in_service_at = read_time(json.value("in_service_at", Json(0))),
        .is_down_for_silence = json.value("is_down_for_silence", false),
        .failed_checks = json.value("failed_checks", 0U),
        .check_due_ms = read_time(json.value("check_due_ms", Json(0))),
    };
}

}  // namespace

std::string_view name_of(Trouble trouble) {
    return trouble_names.at(static_cast<size_t>(trouble));
}

std::string to_json(const Incident& incident) {
    Json timeline = Json::array();
    for (const Event& event : incident.timeline) {
        timeline.push_back({{"time_ms", event.time_ms}, {"text", event.text}});
    }
    Json json{
        {"trouble", name_of(incident.trouble)},
        {"node", incident.node},
        {"opened_ms", incident.opened_ms},
        {"cleared_ms", or_null(incident.cleared_ms)},
        {"closed_ms", or_null(incident.closed_ms)},
        {"summary", incident.summary},
        {"drained", incident.drained},
        {"outcome", incident.outcome},
        {"timeline", timeline},
        {"next_look_ms", incident.next_look_ms},
        {"asked_for_reboot", incident.asked_for_reboot},
    };
    if (incident.script) {
        json["script"] = sys::trim(to_text(*incident.script));
        json["boot_id"] = incident.lease.boot_id;
    } else if (incident.trouble == Trouble::containers) {
        json["job_id"] = incident.lease.job;
        json["user"] = incident.lease.user;
        json["boot_id"] = incident.lease.boot_id;
    } else {
        json["lease"] = to_text(incident.lease);
    }
    if (incident.job) {
        json["job"] = {{"name", incident.job->name}, {"end", incident.job->end}};
        if (incident.job->user) json["job"]["user"] = *incident.job->user;
    }
    if (incident.is_in_history) json["is_in_history"] = true;
    if (const Standstill& still = incident.standstill; !still.wait.empty()) {
        json["standstill"] = {{"wait", still.wait},
                              {"wakeups", still.wakeups},
                              {"since_ms", still.since_ms},
                              {"seen_ms", still.seen_ms}};
    }
    json["diagnosis"] = incident.processes.empty() ? Json() : Json(incident.processes);
    return write_record(json, incident.trouble > Trouble::abandoned ? newest_incident_format : 1);
}

std::string to_json(const Counters& counters) {
    Json json;
    for (const auto& [name, member] : totals) json[name] = counters.*member;
    json["recent_resumes_ms"] = counters.recent_resumes_ms;
    return write_record(json);
}

std::string to_json(const Custody& custody) {
    return write_record({
        {"standing", standing_names.at(static_cast<size_t>(custody.standing))},
        {"other_reason", exact_text(custody.other_reason)},
        {"looked_at", custody.looked_at},
        {"reasons", custody.reasons},
        {"heading", custody.heading},
        {"cause", custody.cause},
        {"steps", custody.steps},
        {"changed_ms", custody.changed_ms},
        {"resumed_ms", custody.resumed_ms},
        {"announced_at", custody.announced_at},
        {"told_ms", custody.told_ms},
        {"in_service_ms", custody.in_service_ms},
        {"in_service_at", custody.in_service_at},
        {"is_down_for_silence", custody.is_down_for_silence},
        {"failed_checks", custody.failed_checks},
        {"check_due_ms", custody.check_due_ms},
    });
}

Result<Incident> parse_incident(std::string_view text) {
    return parse_record(text, incident_from, newest_incident_format);
}

Result<Counters> parse_counters(std::string_view text) {
    return parse_record(text, counters_from);
}

Result<Custody> parse_custody(std::string_view text) {
    return parse_record(text, custody_from);
}

}  // namespace cleanstep::state
