// Reads the history, picks the entries that were asked for, and adds them up.
#include "tools/cleanstep/views/history.h"

#include <pwd.h>

#include <algorithm>
#include <unordered_map>
#include <unordered_set>

#include "tools/cleanstep/bounded.h"
#include "tools/cleanstep/node.h"
#include "tools/cleanstep/slurm/cluster.h"
#include "tools/cleanstep/state/incident.h"
#include "tools/cleanstep/views/job_id.h"

namespace cleanstep::tool {
namespace {

using state::Deed;
using state::HistoryEntry;

Result<uid_t> parse_user(const std::string& text) {
    if (const auto number = sys::parse_number<uid_t>(text)) return *number;
    if (const passwd* const entry = getpwnam(text.c_str())) return entry->pw_uid;
    return fail(EINVAL, "there is no user \"{}\"", sys::printable(text));
}

Result<int64_t> parse_since(const std::string& text) {
    static const std::map<char, int64_t> seconds_in{
        {'s', 1}, {'m', 60}, {'h', 3600}, {'d', 86400}, {'w', 604800}};
    const auto count = sys::parse_number<uint32_t>(std::string_view(text).substr(0, text.size() - 1));
    if (count && seconds_in.contains(text.back()))
        return sys::now_ms() - *count * seconds_in.at(text.back()) * std::milli::den;
    if (const auto seconds = slurm::parse_past_time(text)) return *seconds * std::milli::den;
    return fail(EINVAL, "\"{}\" is not a time: write one like 2027-01-31, 2027-01-31T08:00, today or 7d",
                sys::printable(text));
}

struct Filter {
    std::optional<JobId> job;
    std::optional<uid_t> user;
    int64_t since_ms = 0;

    static Result<Filter> from(const Options& options) {
        Filter filter;
        if (options.job) filter.job = TRY(JobId::parse(*options.job));
        if (options.user) filter.user = TRY(parse_user(*options.user));
        if (options.since) filter.since_ms = TRY(parse_since(*options.since));
        return filter;
    }

    [[nodiscard]] bool takes(const HistoryEntry& entry) const {
        return entry.time_ms >= since_ms && (!user || entry.user == user) &&
               (!job || job->covers(entry.job, entry.job_name, entry.step));
    }
};

std::vector<HistoryEntry> parse_all(std::string_view store, size_t& damaged) {
    const std::vector<std::string_view> lines = sys::split(store, '\n');
    std::vector<HistoryEntry> entries;
    entries.reserve(lines.size());
    for (const std::string_view line : lines) {
        if (const auto entry = state::parse_history_entry(line)) entries.push_back(*entry);
    }
    damaged = lines.size() - entries.size();
    return entries;
}

// Slurm does not tell a prolog or an extern step which array its job is part of.
void share_names(std::vector<HistoryEntry>& entries) {
    std::unordered_map<uint32_t, std::string_view> names;
    for (const HistoryEntry& entry : entries) {
        if (!entry.job_name.empty()) names[entry.job] = entry.job_name;
    }
    for (HistoryEntry& entry : entries) {
        const auto known = entry.job_name.empty() ? names.find(entry.job) : names.end();
        if (known != names.end()) entry.job_name = known->second;
    }
}

// When the incidents began that the node was drained for, in order.
Result<std::vector<int64_t>> list_drains(const Node& node, const std::vector<HistoryEntry>& entries) {
    std::vector<int64_t> drains{sys::now_ms()};
    for (const HistoryEntry& entry : entries) {
        if (entry.deed == Deed::incident && entry.count != 0)
            drains.push_back(entry.time_ms - entry.lasted_ms);
    }
    for (const state::FoundIncident& found : TRY(state::read_open_incidents(node.state))) {
        if (found.incident && found.incident->drained) drains.push_back(found.incident->opened_ms);
    }
    std::ranges::sort(drains);
    return drains;
}

void add_up(History& history, const std::vector<int64_t>& drains) {
    std::unordered_set<uint32_t> jobs(history.entries.size());
    for (const HistoryEntry& entry : history.entries) {
        const bool is_new_job = jobs.insert(entry.job).second;
        const auto next_drain = entry.deed == Deed::node_returned
                                    ? std::ranges::upper_bound(drains, entry.time_ms)
                                    : drains.end();
        for (HistoryTotals* const totals : {&history.by_user[entry.user], &history.total}) {
            totals->jobs += is_new_job ? 1 : 0;
            totals->deeds.at(static_cast<size_t>(entry.deed)).add(entry);
            if (next_drain != drains.end()) totals->given_back_ms += *next_drain - entry.time_ms;
        }
    }
}

Result<int> show_history(const Options& options, Terminal terminal) {
    const Filter filter = TRY(Filter::from(options));
    const Node node = TRY(open_node(options));
    const std::string store = TRY(state::read_history(node.state));
    History history;
    history.node = node.name;
    history.entries = parse_all(store, history.damaged);
    share_names(history.entries);
    const std::vector<int64_t> drains = TRY(list_drains(node, history.entries));
    std::erase_if(history.entries, [&](const HistoryEntry& entry) { return !filter.takes(entry); });
    add_up(history, drains);
    TRY(options.json ? print_history_json(history, options.summary)
                     : print_history(history, options.summary, terminal));
    return 0;
}

}  // namespace

Result<int> run_history(const Options& options) {
    return run_bounded(show_history, options);
}

}  // namespace cleanstep::tool
