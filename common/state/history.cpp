#include "common/state/history.h"

#include <unistd.h>

#include <algorithm>

#include "common/state/rolling_log.h"
#include "common/sys/file.h"

namespace cleanstep::state {
namespace {

constexpr std::string_view format_version = "1";
constexpr std::string_view end_mark = ".";
constexpr RollingLog log{"history.log", off_t{32} << 20};
constexpr const char* totals_file = "history.totals";
constexpr size_t longest_text = 600;

std::optional<int64_t> parse_time(std::string_view text) {
    const auto time = sys::parse_number<int64_t>(text);
    return time && sys::is_plausible_ms(*time) ? time : std::nullopt;
}

DeedTotals parse_totals(std::string_view text) {
    DeedTotals totals{};
    for (size_t deed = 0; deed < totals.size(); ++deed) {
        const auto words =
            sys::split(sys::find_field(text, sys::format("{} ", deed_names.at(deed))).value_or(""), ' ');
        const auto number = [&](size_t at) { return sys::parse_number<uint64_t>(words[at]).value_or(0); };
        if (words.size() == 3) totals.at(deed) = {number(0), number(1), number(2)};
    }
    return totals;
}

// In place, which needs no free space. The text never gets shorter.
Result<> add_to_totals(const Directory& state, const HistoryEntry& entry) {
    const auto open = [&] { return sys::open_at(state.fd(), totals_file, O_RDWR | O_CREAT | O_NOFOLLOW); };
    const sys::Flock lock = TRY(sys::Flock::acquire(TRY(open()), sys::from_now(std::chrono::seconds(1))));
    DeedTotals totals = read_deed_totals(state);
    totals.at(static_cast<size_t>(entry.deed)).add(entry);
    std::string text;
    for (size_t deed = 0; deed < totals.size(); ++deed) {
        const auto& [entries, count, kib] = totals.at(deed);
        text += sys::format("{} {} {} {}\n", deed_names.at(deed), entries, count, kib);
    }
    return sys::write_all(TRY(open()).get(), text);
}

}  // namespace

std::string to_text(const HistoryEntry& entry) {
    return sys::format("\n{}\t{}\t{}\t{}\t{}\t{}\t{}\t{}\t{}\t{}\t{}\t{}", format_version, entry.time_ms,
                       name_of(entry.deed), entry.job, entry.job_name, entry.step,
                       entry.user ? std::to_string(*entry.user) : "", entry.count, entry.kib, entry.lasted_ms,
                       entry.text.substr(0, longest_text), end_mark);
}

std::optional<HistoryEntry> parse_history_entry(std::string_view line) {
    std::array<std::string_view, 11> fields;
    for (std::string_view& field : fields) {
        const size_t end = line.find('\t');
        if (end == std::string_view::npos) return std::nullopt;
        field = line.substr(0, end);
        line.remove_prefix(end + 1);
    }
    const auto time = parse_time(fields[1]);
    const auto* const deed = std::ranges::find(deed_names, fields[2]);
    const auto job = sys::parse_number<uint32_t>(fields[3]);
    const auto count = sys::parse_number<uint64_t>(fields[7]);
    const auto kib = sys::parse_number<uint64_t>(fields[8]);
    const auto lasted = parse_time(fields[9]);
    const bool is_whole = fields[0] == format_version && line == end_mark;
    if (!is_whole || !time || deed == deed_names.end() || !job || !count || !kib || !lasted)
        return std::nullopt;
    return HistoryEntry{.deed = static_cast<Deed>(deed - deed_names.begin()),
                        .job = *job,
                        .job_name = fields[4],
                        .step = fields[5],
                        .user = sys::parse_number<uid_t>(fields[6]),
                        .text = fields[10],
                        .count = *count,
                        .kib = *kib,
                        .lasted_ms = *lasted,
                        .time_ms = *time};
}

Result<> append_history(const Directory& state, const HistoryEntry& entry) {
    Result<> outcome = log.append(state, to_text(entry));
    keep_first_failure(outcome, add_to_totals(state, entry));
    return outcome;
}

Result<std::string> read_history(const Directory& state) {
    return log.read(state);
}

DeedTotals read_deed_totals(const Directory& state) {
    return parse_totals(sys::read_file(state.fd(), totals_file).value_or(""));
}

}  // namespace cleanstep::state
