#include "tools/cleanstep/views/incidents.h"

#include "tools/cleanstep/bounded.h"
#include "tools/cleanstep/views/json_views.h"
#include "tools/cleanstep/views/report.h"
#include "tools/cleanstep/views/words.h"

namespace cleanstep::tool {
namespace {

Result<IncidentList> list_incidents(const Node& node, const std::optional<JobId>& job) {
    IncidentList list{node.name, job, {}, {}};
    for (state::FoundIncident& found : TRY(state::read_incidents(node.state))) {
        if (!found.incident) {
            list.damaged.push_back(sys::format("{}: {}", sys::printable(node.state.path() + "/" + found.path),
                                               found.incident.error().message));
        } else if (job ? job->covers(found.incident->lease.job, found.incident->job_name(),
                                     found.incident->lease.step)
                       : found.incident->trouble != state::Trouble::slow) {
            list.incidents.push_back(*std::move(found.incident));
        }
    }
    return list;
}

void add_list(const std::vector<state::Incident>& incidents, Page& page) {
    std::vector<Row> rows;
    for (const state::Incident& incident : incidents) {
        const int64_t opened = incident.opened_ms / 1000;
        const auto end_ms = incident.cleared_ms ? incident.cleared_ms : incident.closed_ms;
        rows.push_back({local_time(incident.opened_ms, "%F %R"),
                        sys::format("{}.{}", incident.shown_job(), sys::printable(incident.lease.step)),
                        end_ms ? duration_in_words(*end_ms / 1000 - opened) : age_in_words(opened),
                        {std::string(progress_of(incident)), incident.closed_ms ? Style::plain : Style::bad},
                        incident.summary + (incident.outcome.empty() ? "" : "; " + incident.outcome)});
    }
    page.table({"OPENED", "STEP", "LASTED", "STATE", "WHAT HAPPENED"}, std::move(rows));
}

Result<int> print_incidents(const Options& options, Terminal terminal) {
    const auto job = options.job ? std::optional(TRY(JobId::parse(*options.job))) : std::nullopt;
    const IncidentList list = TRY(list_incidents(TRY(open_node(options)), job));
    if (options.json) {
        TRY(print_incidents_json(list));
    } else {
        Page page(terminal);
        lay_out_incidents(list, page);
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
    return incident.processes.empty() ? 0 : incident.processes.front().pid;
}

void lay_out_incidents(const IncidentList& list, Page& page) {
    if (list.incidents.empty()) {
        const std::string of_job = list.job ? sys::format(" of job {}", list.job->describe()) : "";
        page.paragraph(sys::format("No incident{} is on record on {}.", of_job, sys::printable(list.node)));
    } else if (list.job) {
        for (const state::Incident& incident : list.incidents) lay_out_report(incident, page);
    } else {
        add_list(list.incidents, page);
    }
    if (!list.damaged.empty()) page.heading("Damaged records");
    for (const std::string& damage : list.damaged) page.paragraph({damage, Style::warning}, 2);
}

Result<int> run_incidents(const Options& options) {
    return run_bounded(print_incidents, options);
}

}  // namespace cleanstep::tool
