#include "tools/cleanstep/views/metrics.h"

#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <map>

#include "common/sys/file.h"
#include "tools/cleanstep/bounded.h"

namespace cleanstep::tool {
namespace {

std::string label(std::string_view name, std::string_view value) {
    std::string text = sys::format("{}=\"", name);
    for (const char c : sys::printable(value)) {
        if (c == '\\' || c == '"') text += '\\';
        text += c;
    }
    return text + '"';
}

class Exposition {
public:
    explicit Exposition(std::string_view node) : node_label_(label("node", node)) {}

    // Its samples follow. A name that ends in _total is a counter.
    Exposition& metric(std::string_view name, std::string_view help) {
        name_ = sys::format("cleanstep_{}", name);
        text_ += sys::format("# HELP {0} {1}\n# TYPE {0} {2}\n", name_, help,
                             name.ends_with("_total") ? "counter" : "gauge");
        return *this;
    }

    void sample(std::integral auto value, std::string_view labels = "") {
        text_ +=
            sys::format("{}{{{}{}{}}} {:d}\n", name_, node_label_, labels.empty() ? "" : ",", labels, value);
    }

    [[nodiscard]] const std::string& text() const { return text_; }

private:
    std::string node_label_;
    std::string name_;
    std::string text_;
};

std::string cause_labels(const diagnose::Thread& thread) {
    return sys::format("{},{},{}", label("cause", name_of(thread.cause)),
                       label("subsystem", thread.subsystem),
                       label("mount", thread.mount ? thread.mount->point : ""));
}

std::string cause_labels(const state::Incident& incident) {
    const bool is_known = !incident.processes.empty() && !incident.processes.front().threads.empty();
    return cause_labels(is_known ? incident.processes.front().threads.front() : diagnose::Thread{});
}

void add_blocked(const std::vector<BlockedStep>& blocked, Exposition& out) {
    std::map<std::string, size_t> by_cause;
    for (const BlockedStep& step : blocked) ++by_cause[cause_labels(step.process.threads.front())];
    out.metric("blocked", "Running steps that are blocked on a mount or device now, by cause.");
    for (const auto& [labels, count] : by_cause) out.sample(count, labels);
}

void add_deeds(const state::DeedTotals& deeds, Exposition& out) {
    using enum state::Deed;
    const auto of = [&](state::Deed deed) { return deeds.at(static_cast<size_t>(deed)); };
    out.metric("history_entries_total", "Entries added to the history, by kind.");
    for (size_t deed = 0; deed < deeds.size(); ++deed)
        out.sample(deeds.at(deed).entries, label("kind", state::deed_names.at(deed)));
    out.metric("leftovers_killed_total", "Processes that steps left behind.").sample(of(leftovers).count);
    out.metric("containers_killed_total", "Docker containers that jobs left running.")
        .sample(of(containers).count);
    out.metric("freed_bytes_total", "Memory that both held.")
        .sample((of(leftovers).kib + of(containers).kib) << 10);
    out.metric("shared_memory_left_bytes_total", "Shared memory that jobs left behind.")
        .sample(of(shared_memory).kib << 10);
}

void add_steps(const Snapshot& snapshot, Exposition& out) {
    out.metric("steps", "Steps on this node, by state.");
    using enum StepState;
    for (const StepState state : {starting, running, killing, ending, overdue, abandoned, stuck, stopped}) {
        out.sample(std::ranges::count(snapshot.steps, state, &Step::state), label("state", name_of(state)));
    }
    std::map<std::string, size_t> by_cause;
    for (const state::Incident& incident : snapshot.open_incidents) {
        if (is_stuck(incident)) ++by_cause[cause_labels(incident)];
    }
    out.metric("stuck", "Steps, prologs and epilogs that are stuck now, by cause.");
    for (const auto& [labels, count] : by_cause) out.sample(count, labels);
    out.metric("open_incidents", "Incidents that are not closed yet.").sample(snapshot.open_incidents.size());
}

void add_slow(const std::vector<state::Incident>& slow, Exposition& out) {
    std::map<std::string, size_t> counts;
    int64_t oldest_ms = INT64_MAX;
    for (const state::Incident& incident : slow) {
        ++counts[sys::format(
            "{},{},{}", label("kind", incident.script ? name_of(incident.script->kind) : "step"),
            label("script", incident.script ? incident.script->name : ""), cause_labels(incident))];
        oldest_ms = std::min(oldest_ms, incident.timeline.front().time_ms);
    }
    out.metric("slow", "Prologs, epilogs and slurmstepds that are slow now, by what they wait on.");
    for (const auto& [labels, count] : counts) out.sample(count, labels);
    out.metric("oldest_slow_timestamp_seconds", "When the oldest of them began.");
    if (!slow.empty()) out.sample(oldest_ms / 1000);
}

void add_scripts(const std::vector<state::HeldScript>& scripts, Exposition& out) {
    out.metric("held_scripts",
               "Prologs and epilogs that have exited and that Slurm still waits for, by reason.");
    using enum state::HoldReason;
    for (const state::HoldReason reason : {working, idle, daemon}) {
        out.sample(std::ranges::count(scripts, reason, &state::HeldScript::reason),
                   label("reason", state::name_of(reason)));
    }
    out.metric("oldest_held_script_timestamp_seconds", "When the script that has been held longest exited.");
    if (!scripts.empty()) out.sample(scripts.front().since);
}

void add_counters(const state::Counters& counters, Exposition& out) {
    out.metric("stuck_steps_total", "Steps that became stuck.").sample(counters.stuck_steps);
    out.metric("abandoned_steps_total", "Steps whose slurmstepd died.").sample(counters.abandoned_steps);
    out.metric("drains_total", "Times a sweep drained the node.").sample(counters.drains);
    out.metric("resumes_total", "Times a sweep returned the node to service.").sample(counters.resumes);
    out.metric("reasons_restored_total", "Drain reasons of others that were put back.")
        .sample(counters.reasons_restored);
    out.metric("damaged_records_total", "Records that a sweep found damaged.")
        .sample(counters.damaged_records);
    out.metric("controller_messages_total", "Requests to slurmctld.").sample(counters.controller_messages);
    out.metric("controller_failures_total", "Requests to slurmctld that failed.")
        .sample(counters.controller_failures);
}

Result<> replace_output(const std::string& path, std::string_view text) {
    // A rename would put a plain file in the place of /dev/null or /dev/stdout.
    struct stat status {};
    if (lstat(path.c_str(), &status) == 0 && !S_ISREG(status.st_mode)) {
        return fail(EINVAL, "{} is not a regular file, so it is not replaced", sys::printable(path));
    }
    return sys::replace_file(AT_FDCWD, path, text, 0644);
}

Result<int> print_metrics(const Options& options, Terminal /*terminal*/) {
    const std::string text = to_metrics(TRY(take_snapshot(TRY(open_node(options)))));
    TRY(options.output.empty() ? sys::write_all(STDOUT_FILENO, text) : replace_output(options.output, text));
    return 0;
}

}  // namespace

std::string to_metrics(const Snapshot& snapshot) {
    Exposition out(snapshot.node);
    out.metric("warden_up", "Whether slurmd is watching for stuck steps.");
    if (snapshot.warden != WardenState::unused) out.sample(snapshot.warden == WardenState::running);
    add_steps(snapshot, out);
    add_blocked(snapshot.blocked, out);
    out.metric("stays_drained", "Whether the node is still drained for an incident that is over.")
        .sample(stays_drained(snapshot));
    add_deeds(snapshot.deeds, out);
    add_slow(snapshot.slow, out);
    add_scripts(snapshot.held_scripts, out);
    out.metric("damaged_files", "Damaged records in the state folder.").sample(snapshot.damaged.size());
    out.metric("settings_problems", "Faults in cleanstep.conf.").sample(snapshot.settings.problems.size());
    out.metric("spool_full", "Whether the state folder has run out of space.").sample(snapshot.spool_is_full);
    if (snapshot.counters) add_counters(*snapshot.counters, out);
    return out.text();
}

Result<int> run_metrics(const Options& options) {
    return run_bounded(print_metrics, options);
}

}  // namespace cleanstep::tool
