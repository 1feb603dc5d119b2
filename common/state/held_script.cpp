#include "common/state/held_script.h"

#include <algorithm>
#include <array>
#include <utility>

#include "common/sys/file.h"
#include "common/sys/proc.h"

namespace cleanstep::state {
namespace {

constexpr int format_version = 1;
constexpr size_t largest_record = 16384;
constexpr const char* subdirectory = "scripts";
constexpr std::array<std::string_view, 3> reason_names{"working", "idle", "daemon"};

std::string path_of(pid_t pid) {
    return sys::format("{}/{}", subdirectory, pid);
}

Result<std::vector<pid_t>> list_scripts(const Directory& state) {
    std::vector<pid_t> pids;
    for (const std::string& name : TRY(state.list(subdirectory))) {
        if (const auto pid = sys::parse_number<pid_t>(name)) pids.push_back(*pid);
    }
    return pids;
}

std::optional<HeldScript> read_if_current(const Directory& state, pid_t pid, const std::string& boot_id) {
    auto script = parse_held_script(sys::read_file(state.fd(), path_of(pid), largest_record).value_or(""));
    if (!script || script->boot_id != boot_id) return std::nullopt;
    const auto stat = sys::read_stat(script->pid);
    return stat && stat->start_ticks == script->start_ticks ? script : std::nullopt;
}

}  // namespace

std::string_view name_of(HoldReason reason) {
    return reason_names.at(static_cast<size_t>(reason));
}

// As in /proc/PID/environ, a NUL ends each Key=Value, so that names need no escaping.
std::string to_text(const HeldScript& script) {
    std::string text;
    const auto add = [&](std::string_view key, const auto& value) {
        text += sys::format("{}={}", key, value) + '\0';
    };
    add("Format", format_version);
    add("Job", script.job);
    add("Kind", script.kind);
    add("Name", script.name);
    add("Pid", script.pid);
    add("StartTicks", script.start_ticks);
    add("BootId", script.boot_id);
    add("Since", script.since);
    add("Reason", name_of(script.reason));
    add("Ends", script.ends.value_or(0));
    add("Holder", script.holder);
    add("HolderName", script.holder_name);
    add("HolderCount", script.holder_count);
    return text;
}

std::optional<HeldScript> parse_held_script(std::string_view text) {
    const auto pairs = sys::split(text, '\0');
    bool valid = true;
    const auto field = [&](const std::string& key) {
        const auto pair = std::ranges::find_if(pairs, [&](auto one) { return one.starts_with(key + '='); });
        valid = valid && pair != pairs.end();
        return std::string(valid ? pair->substr(key.size() + 1) : "");
    };
    const auto number = [&]<typename Number>(const std::string& key, Number& into) {
        const auto value = sys::parse_number<Number>(field(key));
        valid = valid && value && std::cmp_greater_equal(*value, 0);
        into = value.value_or(0);
    };

    HeldScript script;
    int format = 0;
    int64_t ends = 0;
    number("Format", format);
    number("Job", script.job);
    script.kind = field("Kind");
    script.name = field("Name");
    number("Pid", script.pid);
    number("StartTicks", script.start_ticks);
    script.boot_id = field("BootId");
    number("Since", script.since);
    const auto* const reason = std::ranges::find(reason_names, field("Reason"));
    number("Ends", ends);
    number("Holder", script.holder);
    script.holder_name = field("HolderName");
    number("HolderCount", script.holder_count);
    if (!valid || format != format_version || reason == reason_names.end()) return std::nullopt;

    script.reason = static_cast<HoldReason>(reason - reason_names.begin());
    if (ends != 0) script.ends = ends;
    return script;
}

Result<> write_held_script(const Directory& state, const HeldScript& script) {
    const sys::Fd directory = TRY(state.subdirectory(subdirectory));
    return sys::replace_file(directory.get(), std::to_string(script.pid), to_text(script));
}

Result<> remove_held_script(const Directory& state, pid_t pid) {
    return sys::remove_file(state.fd(), path_of(pid));
}

Result<std::vector<HeldScript>> read_held_scripts(const Directory& state) {
    const std::string boot_id = TRY(sys::read_boot_id());
    std::vector<HeldScript> scripts;
    for (const pid_t pid : TRY(list_scripts(state))) {
        if (auto script = read_if_current(state, pid, boot_id)) scripts.push_back(std::move(*script));
    }
    std::ranges::sort(scripts, {},
                      [](const HeldScript& script) { return std::pair(script.since, script.pid); });
    return scripts;
}

Result<> prune_held_scripts(const Directory& state) {
    const std::string boot_id = TRY(sys::read_boot_id());
    Result<> outcome;
    for (const pid_t pid : TRY(list_scripts(state))) {
        if (!read_if_current(state, pid, boot_id))
            keep_first_failure(outcome, remove_held_script(state, pid));
    }
    return outcome;
}

}  // namespace cleanstep::state
