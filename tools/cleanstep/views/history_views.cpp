// A history can have half a million entries, so its JSON is written as text, with no tree in between.
#include <fmt/compile.h>
#include <unistd.h>

#include "common/slurm/dialect.h"
#include "common/sys/file.h"
#include "tools/cleanstep/views/history.h"
#include "tools/cleanstep/views/words.h"

namespace cleanstep::tool {
namespace {

using enum state::Deed;

UserNames name_users_of(const History& history) {
    std::set<uid_t> users;
    for (const auto& [user, totals] : history.by_user) {
        if (user) users.insert(*user);
    }
    return name_users(users);
}

std::string shown_job(const state::HistoryEntry& entry) {
    return slurm::shown_job(entry.job, entry.job_name);
}

std::string shown_step(const state::HistoryEntry& entry) {
    return shown_job(entry).append(entry.step.empty() ? "" : ".").append(entry.step);
}

// A few at a time, which needs no fresh memory.
Result<> print_entries(const History& history, const UserNames& names, Terminal terminal) {
    constexpr int64_t minute_ms = 60'000;
    constexpr size_t rows_at_once = 500;
    const Row titles{{"WHEN", Style::faint},
                     {"JOB", Style::faint},
                     {"USER", Style::faint},
                     {"WHAT HAPPENED", Style::faint}};
    std::vector<size_t> widths{0, titles[1].text.size(), titles[2].text.size()};
    for (const state::HistoryEntry& entry : history.entries)
        widths[1] = std::max(widths[1], shown_step(entry).size());
    for (const auto& user : names) widths[2] = std::max(widths[2], user.second.size());

    std::vector<Row> rows{titles};
    int64_t minute = -1;
    std::string time;
    for (const state::HistoryEntry& entry : history.entries) {
        if (std::exchange(minute, entry.time_ms / minute_ms) != entry.time_ms / minute_ms)
            time = local_time(entry.time_ms, "%F %R");
        Row& row = rows.emplace_back();
        row.reserve(titles.size());
        row.emplace_back(time);
        row.emplace_back(shown_step(entry));
        row.emplace_back(entry.user ? names.at(*entry.user) : "?");
        row.emplace_back(std::string(entry.text));
        if (rows.size() < rows_at_once && &entry != &history.entries.back()) continue;
        Page page(terminal);
        page.table(rows, 0, widths);
        TRY(page.print());
        rows.clear();
    }
    return sys::write_all(STDOUT_FILENO, "\n");
}

Row summary_row(std::string name, const HistoryTotals& totals) {
    const auto number = [](uint64_t value) { return value == 0 ? "-" : std::to_string(value); };
    const auto size = [](uint64_t kib) { return kib == 0 ? "-" : sys::size_in_words(kib); };
    return {std::move(name),
            number(totals.jobs),
            number(totals.of(leftovers).count),
            number(totals.of(containers).count),
            size(totals.of(leftovers).kib + totals.of(containers).kib),
            size(totals.of(shared_memory).kib),
            number(totals.of(script_released).entries + totals.of(script_failed).entries),
            number(totals.of(mount_aborted).entries + totals.of(mount_detached).entries),
            number(totals.of(incident).entries)};
}

void add_summary(const History& history, const UserNames& names, Page& page) {
    std::vector<Row> rows;
    rows.reserve(history.by_user.size() + 1);
    for (const auto& [user, totals] : history.by_user)
        rows.push_back(summary_row(user ? names.at(*user) : "?", totals));
    if (rows.size() > 1) rows.push_back(summary_row("all", history.total));
    page.heading("By user");
    page.table(
        {"USER", "JOBS", "LEFTOVERS", "CONTAINERS", "FREED", "SHARED", "SCRIPTS", "MOUNTS", "INCIDENTS"},
        std::move(rows), 2);
    const uint64_t returns = history.total.of(node_returned).entries;
    if (returns == 0) return;
    page.blank_line();
    page.paragraph(sys::format("The node returned to service by itself {}, which gave back {} of node time.",
                               returns == 1 ? "once" : sys::counted(returns, "time"),
                               duration_in_words(history.total.given_back_ms / std::milli::den)));
}

// The text was printable when it was stored, but the disk may have changed it.
void append_quoted(std::string& json, std::string_view text) {
    json += '"';
    for (;;) {
        const auto* const special =
            std::ranges::find_if(text, [](char c) { return c == '"' || c == '\\' || c < ' ' || c > '~'; });
        json.append(text.begin(), special);
        if (special == text.end()) break;
        json += *special == '"' ? "\\\"" : *special == '\\' ? "\\\\" : "?";
        text = {special + 1, text.end()};
    }
    json += '"';
}

std::string or_null(std::optional<uid_t> user) {
    return user ? std::to_string(*user) : "null";
}

void append_entry(std::string& json, const state::HistoryEntry& entry) {
    fmt::format_to(
        std::back_inserter(json),
        FMT_COMPILE(R"({{"time_ms": {}, "kind": "{}", "job": {}, "user": {}, "count": {}, "kib": {}, )"
                    R"("lasted_ms": {}, "job_name": )"),
        entry.time_ms, name_of(entry.deed), entry.job, or_null(entry.user), entry.count, entry.kib,
        entry.lasted_ms);
    append_quoted(json, shown_job(entry));
    append_quoted(json += R"(, "step": )", entry.step);
    append_quoted(json += R"(, "text": )", entry.text);
    json += '}';
}

std::string members_of(const HistoryTotals& totals) {
    std::string json = sys::format(R"("jobs": {}, "given_back_ms": {})", totals.jobs, totals.given_back_ms);
    for (size_t deed = 0; deed < totals.deeds.size(); ++deed) {
        const auto& [entries, count, kib] = totals.deeds.at(deed);
        json += sys::format(R"(, "{}": {{"entries": {}, "count": {}, "kib": {}}})",
                            state::deed_names.at(deed), entries, count, kib);
    }
    return json;
}

}  // namespace

Result<> print_history(const History& history, bool only_summary, Terminal terminal) {
    Page page(terminal);
    if (history.entries.empty()) {
        page.paragraph(sys::format("Nothing of the kind is on record on {}.", sys::printable(history.node)));
    } else {
        const UserNames names = name_users_of(history);
        if (!only_summary) TRY(print_entries(history, names, terminal));
        add_summary(history, names, page);
    }
    if (history.damaged != 0)
        page.paragraph(
            {sys::counted(history.damaged, "damaged line") + " could not be read.", Style::warning});
    return page.print();
}

Result<> print_history_json(const History& history, bool only_summary) {
    constexpr size_t worth_a_write = size_t{1} << 16;
    std::string json = R"({"format": 1, "node": )";
    append_quoted(json, sys::printable(history.node));
    json += sys::format(", \"damaged\": {},\n\"total\": {{{}}},\n\"users\": [", history.damaged,
                        members_of(history.total));
    const char* separator = "\n  ";
    for (const auto& [user, totals] : history.by_user)
        json += sys::format(R"({}{{"user": {}, {}}})", std::exchange(separator, ",\n  "), or_null(user),
                            members_of(totals));
    json += "],\n\"entries\": [";
    separator = "\n  ";
    for (const state::HistoryEntry& entry : history.entries) {
        if (only_summary) break;
        append_entry(json += std::exchange(separator, ",\n  "), entry);
        if (json.size() < worth_a_write) continue;
        TRY(sys::write_all(STDOUT_FILENO, json));
        json.clear();
    }
    return sys::write_all(STDOUT_FILENO, json + "]}\n");
}

}  // namespace cleanstep::tool
