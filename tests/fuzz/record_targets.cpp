// What we store. A crash or a full disk can leave anything there.
#include <nlohmann/json.hpp>

#include "common/clients/fired_timer.h"
#include "common/state/container_record.h"
#include "common/state/held_script.h"
#include "common/state/history.h"
#include "common/state/script_log.h"
#include "common/state/sweep_report.h"
#include "tests/fuzz/target.h"
#include "tools/cleanstep/diagnose/summary.h"
#include "tools/cleanstep/state/incident.h"
#include "tools/cleanstep/state/node_records.h"

namespace cleanstep::fuzz {
namespace {

using namespace state;

// What was understood is understood alike once it has been written again.
template <typename Parse, typename Write>
bool survives_rewriting(std::string_view text, Parse parse, Write write) {
    const auto first = parse(text);
    if (!first) return false;
    const auto second = parse(write(*first));
    REQUIRE(second && *second == *first);
    return true;
}

const auto as_text = [](const auto& record) { return to_text(record); };
const auto as_json = [](const auto& record) { return state::to_json(record); };

bool lease(std::string_view text) {
    const auto parsed = parse_lease(text);
    REQUIRE(parsed ? parsed->cgroup.directory.ends_with("/step_" + parsed->step)
                   : is_printable(parsed.error().message));
    return survives_rewriting(text, parse_lease, as_text);
}

bool script_run(std::string_view text) {
    return survives_rewriting(text, parse_script_run, as_text);
}

bool history_entry(std::string_view text) {
    const auto entry = parse_history_entry(text.substr(text.rfind('\n') + 1));
    if (!entry) return false;
    const std::string again = to_text(*entry).substr(1);
    REQUIRE(parse_history_entry(again).has_value());
    return true;
}

// Whatever the file holds, only a whole id may reach dockerd.
bool claims(std::string_view text) {
    const Claims found = parse_claims(text);
    for (const auto& [id, claim] : found) {
        REQUIRE(id.size() == 64 && is_printable(id));
        REQUIRE(parse_claims(to_text(id, claim)).at(id) == claim);
    }
    return !found.empty();
}

bool held_script(std::string_view text) {
    return survives_rewriting(text, parse_held_script, as_text);
}

template <auto parse>
bool json_record(std::string_view text) {
    const auto parsed = parse(text);
    REQUIRE(parsed || is_printable(parsed.error().message));
    return survives_rewriting(text, parse, as_json);
}

bool incident_record(std::string_view text) {
    const auto incident = parse_incident(text);
    REQUIRE(!incident || is_printable(diagnose::summarize(incident->processes)));
    return json_record<parse_incident>(text);
}

// What a sweep tells the warden.
bool sweep_output(std::string_view text) {
    state::FollowUp follow_up;
    bool complete = false;
    for (const std::string_view line : sys::split(text, '\n')) {
        const state::ReadLine read = state::read_line(line, follow_up);
        REQUIRE(!read.notice || is_printable(read.notice->text));
        complete = read.is_last;
    }
    return complete;
}

}  // namespace

std::vector<Target> record_targets() {
    diagnose::Diagnosis stuck;
    stuck.name = "my\nsolver";
    stuck.threads.emplace_back().mount = {"/data", "nfs4", "filer:/vol"};

    Incident incident;
    incident.lease.job = 812;
    incident.lease.step = "0";
    incident.lease.manager = 4242;
    incident.lease.boot_id = "b";
    incident.lease.cgroup = {{cgroup::Version::v1, "/m"}, "/m/job_812/step_0", "/job_812/step_0", 9};
    incident.processes = {stuck};
    incident.timeline = {{1, "drained the node"}};

    Counters counters;
    counters.recent_resumes_ms = {1, 2};
    Custody custody;
    custody.reasons = {"Kill task failed"};
    HeldScript script;
    script.name = "/etc/slurm/prolog";
    script.pid = 4243;

    return {
        {"lease", lease, to_text(incident.lease)},
        {"held_script", held_script, to_text(script)},
        {"script_run", script_run, to_text(ScriptRun{.job = 812, .name = "/e", .last_line = "why"})},
        {"history_entry", history_entry,
         to_text(HistoryEntry{Deed::leftovers, 812, "5_1", "0", 7, "killed"})},
        {"claims", claims, to_text(std::string(64, 'a'), Claim{1, true})},
        {"incident", incident_record, as_json(incident)},
        {"counters", json_record<parse_counters>, as_json(counters)},
        {"custody", json_record<parse_custody>, as_json(custody)},
        {"sighting", json_record<parse_sighting>, as_json(Sighting{})},
        {"sweep_output", sweep_output, "info: drained\nerror: busy\nwatch: 4242\nnext: 1200 ms\n"},
    };
}

}  // namespace cleanstep::fuzz
