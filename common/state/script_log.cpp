#include "common/state/script_log.h"

#include <map>
#include <tuple>

#include "common/state/rolling_log.h"
#include "common/sys/program.h"

namespace cleanstep::state {
namespace {

constexpr std::string_view format_version = "1";
constexpr RollingLog log{"scripts.log", script_log_size};

}  // namespace

// The line break comes first, so that a torn line spoils no other. The full stop shows that it is whole.
std::string to_text(const ScriptRun& run) {
    return sys::format("\n{}\t{}\t{}\t{}\t{}\t{}\t{}\t{}\t[{}]\t.", format_version, run.job,
                       name_of(run.kind), run.pid, run.started_ms, run.ended_ms, run.status,
                       sys::printable(run.name), sys::printable(run.last_line));
}

std::optional<ScriptRun> parse_script_run(std::string_view line) {
    const auto fields = sys::split(sys::trim(line), '\t');
    if (fields.size() != 10 || fields[0] != format_version || fields[8].size() < 2) return std::nullopt;
    const auto job = sys::parse_number<uint32_t>(fields[1]);
    const bool is_prolog = fields[2] == name_of(ScriptKind::prolog);
    const auto pid = sys::parse_number<pid_t>(fields[3]);
    const auto started = sys::parse_number<int64_t>(fields[4]);
    const auto ended = sys::parse_number<int64_t>(fields[5]);
    const auto status = sys::parse_number<int>(fields[6]);
    if (!job || !pid || !started || !ended || !status) return std::nullopt;
    if (!is_prolog && fields[2] != name_of(ScriptKind::epilog)) return std::nullopt;
    return ScriptRun{
        .job = *job,
        .kind = is_prolog ? ScriptKind::prolog : ScriptKind::epilog,
        .name = sys::from_printable(fields[7]),
        .pid = *pid,
        .started_ms = *started,
        .ended_ms = *ended,
        .status = *status,
        .last_line = sys::from_printable(fields[8].substr(1, fields[8].size() - 2)),
    };
}

Result<> append_script_run(const Directory& state, const ScriptRun& run) {
    return log.append(state, to_text(run));
}

Result<std::vector<ScriptRun>> read_script_runs(const Directory& state) {
    const std::string text = TRY(log.read(state));
    std::vector<ScriptRun> runs;
    std::map<std::tuple<uint32_t, ScriptKind, int64_t, pid_t, std::string>, size_t> places;
    for (const std::string_view line : sys::split(text, '\n')) {
        auto run = parse_script_run(line);
        if (!run) continue;
        const auto [place, is_new] =
            places.try_emplace({run->job, run->kind, run->started_ms, run->pid, run->name}, runs.size());
        if (is_new) {
            runs.push_back(std::move(*run));
        } else if (run->ended_ms != 0) {
            runs[place->second] = std::move(*run);
        }
    }
    return runs;
}

std::string describe(const ScriptRun& run) {
    if (run.name == spank_hooks) return sys::format("the SPANK {} of job {}", name_of(run.kind), run.job);
    if (run.name == all_scripts) return sys::format("the {} of job {}", name_of(run.kind), run.job);
    return sys::format("{} {} of job {}", name_of(run.kind), sys::printable(run.name), run.job);
}

std::string describe_failure(const ScriptRun& run) {
    return sys::format("{} failed with {}{}{}", describe(run), sys::describe_status(run.status),
                       run.last_line.empty() ? "" : ": ", sys::printable(run.last_line));
}

}  // namespace cleanstep::state
