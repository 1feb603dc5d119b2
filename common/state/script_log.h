#pragma once

#include <sys/types.h>

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "common/state/directory.h"

// The node's recent prologs and epilogs: a line when one starts, and another when it ends.
namespace cleanstep::state {

enum class ScriptKind { prolog, epilog };

constexpr std::string_view name_of(ScriptKind kind) {
    return kind == ScriptKind::prolog ? "prolog" : "epilog";
}

// The names that are no script's path.
inline constexpr std::string_view all_scripts = "all";  // the whole prolog or epilog, as Slurm judges it
inline constexpr std::string_view spank_hooks = "spank";

struct ScriptRun {
    uint32_t job = 0;
    ScriptKind kind = ScriptKind::prolog;
    std::string name;         // hostile text
    pid_t pid = 0;            // the script; for the other names, the daemon that runs it
    int64_t started_ms = 0;   // since 1970
    int64_t ended_ms = 0;     // 0 unless its end was seen
    int status = 0;           // a wait status
    std::string last_line{};  // of its output; hostile text

    [[nodiscard]] bool has_failed() const { return ended_ms != 0 && status != 0; }

    bool operator==(const ScriptRun&) const = default;
};

// "epilog /etc/slurm/epilog of job 812". Printable.
std::string describe(const ScriptRun& run);

// "epilog /etc/slurm/epilog of job 812 failed with status 3: its last line".
std::string describe_failure(const ScriptRun& run);

std::string to_text(const ScriptRun& run);
std::optional<ScriptRun> parse_script_run(std::string_view line);

// Any number of processes may do this at once. The log keeps between one and two times this many bytes.
Result<> append_script_run(const Directory& state, const ScriptRun& run);
inline constexpr off_t script_log_size = off_t{1} << 20;

// Each run once, as last seen, in the order of their starts. A line that is torn is left out.
Result<std::vector<ScriptRun>> read_script_runs(const Directory& state);

}  // namespace cleanstep::state
