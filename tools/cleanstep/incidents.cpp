#include "tools/cleanstep/incidents.h"

#include "common/diagnose/json.h"
#include "tools/cleanstep/bounded.h"
#include "tools/cleanstep/json_views.h"
#include "tools/cleanstep/report.h"
#include "tools/cleanstep/words.h"

namespace cleanstep::tool {
namespace {

Result<History> read_history(const Node& node, std::optional<uint32_t> job) {
    History history{node.name, job, {}, {}};
    for (state::FoundIncident& found : TRY(state::read_incidents(node.state))) {
        if (!found.incident) {
            history.damaged.push_back(sys::format("{}: {}",
                                                  sys::printable(node.state.path() + "/" + found.path),
                                                  found.incident.error().message));
        } else if (job ? found.incident->lease.job == *job
                       : found.incident->trouble != state::Trouble::slow) {
            history.incidents.push_back(*std::move(found.incident));
        }
    }
    return history;
}

void add_list(const std::vector<state::Incident>& incidents, Page& page) {
    std::vector<Row> rows;
    for (const state::Incident& incident : incidents) {
        const int64_t opened = incident.opened_ms / 1000;
        const auto end_ms = incident.cleared_ms ? incident.cleared_ms : incident.closed_ms;
        rows.push_back({local_time(incident.opened_ms, "%F %R"),
                        sys::printable(incident.lease.id()),
                        end_ms ? duration_in_words(*end_ms / 1000 - opened) : age_in_words(opened),
                        {std::string(progress_of(incident)), incident.closed_ms ? Style::plain : Style::bad},
                        incident.summary + (incident.outcome.empty() ? "" : "; " + incident.outcome)});
    }
    page.table({"OPENED", "STEP", "LASTED", "STATE", "WHAT HAPPENED"}, std::move(rows));
}

Result<int> print_incidents(const Options& options, Terminal terminal) {
    const History history = TRY(read_history(TRY(open_node(options)), options.job));
    if (options.json) {
        TRY(print_incidents_json(history));
    } else {
        Page page(terminal);
        lay_out_incidents(history, page);
        TRY(page.print());
    }
    return 0;
}

}  // namespace

std::string_view progress_of(const state::Incident& incident) {
    if (incident.closed_ms) return "closed";
    return incident.cleared_ms ? "cleared" : "open";
}

pid_t awaited_process(const state::Incident& incident) {
    const auto processes = diagnose::parse_diagnoses(incident.diagnosis);
    return processes && !processes->empty() ? processes->front().pid : 0;
}

void lay_out_incidents(const History& history, Page& page) {
    if (history.incidents.empty()) {
        const std::string of_job = history.job ? sys::format(" of job {}", *history.job) : "";
        page.paragraph(
            sys::format("No incident{} is on record on {}.", of_job, sys::printable(history.node)));
    } else if (history.job) {
        for (const state::Incident& incident : history.incidents) lay_out_report(incident, page);
    } else {
        add_list(history.incidents, page);
    }
    if (!history.damaged.empty()) page.heading("Damaged records");
    for (const std::string& damage : history.damaged) page.paragraph({damage, Style::warning}, 2);
}

Result<int> run_incidents(const Options& options) {
    return run_bounded(print_incidents, options);
}

}  // namespace cleanstep::tool
