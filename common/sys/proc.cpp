#include "common/sys/proc.h"

#include <algorithm>
#include <csignal>

#include "common/sys/file.h"
#include "common/sys/parallel.h"

namespace cleanstep::sys {
namespace {

Result<std::vector<pid_t>> list_numbered(const std::string& directory) {
    std::vector<pid_t> pids;
    for (const std::string& name : TRY(list_directory(AT_FDCWD, directory))) {
        if (const auto pid = parse_number<pid_t>(name)) pids.push_back(*pid);
    }
    return pids;
}

template <std::integral Number>
std::optional<Number> first_number(std::string_view value, int base = 10) {
    return parse_number<Number>(value.substr(0, value.find_first_of(" \t")), base);
}

void take_in_field(std::string_view key, std::string_view value, ProcStatus& status) {
    const auto number = [&] { return first_number<uint64_t>(value).value_or(0); };
    if (key == "Name") status.name = value;
    if (key == "State" && !value.empty()) status.state = value.front();
    if (key == "NSpgid") status.group = static_cast<pid_t>(number());
    if (key == "TracerPid") status.tracer = static_cast<pid_t>(number());
    if (key == "Threads") status.threads = static_cast<uint32_t>(number());
    if (key == "CoreDumping") status.dumping_core = number() == 1;
    if (key == "FDSize") status.has_descriptors = number() > 0;
    if (key == "VmRSS") status.resident_kib = number();
    if (key == "RssAnon") status.anonymous_kib = number();
    if (key.ends_with("voluntary_ctxt_switches")) status.context_switches += number();
    if (key == "Cpus_allowed_list") status.cpus = value;
    if (key == "Mems_allowed_list") status.memory_nodes = value;
    if (key == "SigPnd" || key == "ShdPnd")
        status.has_sigkill_pending |=
            (first_number<uint64_t>(value, 16).value_or(0) >> (SIGKILL - 1) & 1U) != 0;
}

}  // namespace

Result<ProcStat> parse_stat(std::string_view text) {
    // The name may hold anything, so only the last bracket is sure to end it.
    const size_t open = text.find('(');
    const size_t close = text.rfind(')');
    if (close == std::string_view::npos || open > close) return fail(EINVAL, "no name in a stat file");
    const auto fields = split(trim(text.substr(close + 1)), ' ');

    bool valid = true;
    const auto field = [&](size_t number) {  // as numbered in proc(5)
        const auto value =
            number - 3 < fields.size() ? parse_number<int64_t>(fields[number - 3]) : std::nullopt;
        valid = valid && value;
        return static_cast<uint64_t>(value.value_or(0));
    };
    ProcStat stat{
        .name = std::string(text.substr(open + 1, close - open - 1)),
        .state = fields.empty() ? '?' : fields[0][0],
        .parent = static_cast<pid_t>(field(4)),
        .group = static_cast<pid_t>(field(5)),
        .session = static_cast<pid_t>(field(6)),
        .flags = static_cast<uint32_t>(field(9)),
        .cpu_ticks = field(14) + field(15),
        .children_cpu_ticks = field(16) + field(17),
        .start_ticks = field(22),
    };
    if (!valid) return fail(EINVAL, "malformed stat file");
    return stat;
}

Result<ProcStatus> parse_status(std::string_view text) {
    ProcStatus status;
    std::optional<pid_t> parent;
    std::optional<uid_t> user;
    for (const std::string_view line : split(text, '\n')) {
        const std::string_view key = line.substr(0, line.find(':'));
        const std::string_view value = trim(line.substr(std::min(key.size() + 1, line.size())));
        if (key == "PPid") parent = first_number<pid_t>(value);
        if (key == "Uid") user = first_number<uid_t>(value);
        take_in_field(key, value, status);
    }
    if (!parent || !user) return fail(EINVAL, "malformed status file");
    status.parent = *parent;
    status.user = *user;
    return status;
}

Result<std::string> read_proc_file(pid_t pid, std::string_view name) {
    return read_file(AT_FDCWD, sys::format("/proc/{}/{}", pid, name));
}

Result<ProcStat> read_stat(pid_t pid) {
    return parse_stat(TRY(read_proc_file(pid, "stat")));
}

Result<ProcStatus> read_status(pid_t pid) {
    return parse_status(TRY(read_proc_file(pid, "status")));
}

Result<ProcStatus> read_status(pid_t pid, pid_t thread) {
    return parse_status(TRY(read_proc_file(pid, sys::format("task/{}/status", thread))));
}

std::vector<Sighted> sight(std::span<const pid_t> pids) {
    std::vector<Sighted> processes(pids.size());
    for_each_in_parallel(pids.size(), [&](size_t index) {
        processes[index] = {pids[index], read_status(pids[index]).value_or(ProcStatus{})};
    });
    return processes;
}

void append_pids(std::string_view text, char separator, std::vector<pid_t>& pids) {
    for (const std::string_view word : split(text, separator)) {
        if (const pid_t pid = parse_number<pid_t>(word).value_or(0); pid > 0) pids.push_back(pid);
    }
}

Result<std::vector<pid_t>> list_processes() {
    return list_numbered("/proc");
}

Result<std::vector<pid_t>> list_threads(pid_t pid) {
    return list_numbered(sys::format("/proc/{}/task", pid));
}

Result<std::vector<pid_t>> list_children(pid_t pid, pid_t thread) {
    std::vector<pid_t> children;
    append_pids(TRY(read_proc_file(pid, sys::format("task/{}/children", thread))), ' ', children);
    return children;
}

Result<std::vector<pid_t>> list_children_of_other_threads(pid_t pid) {
    std::vector<pid_t> all;
    for (const pid_t thread : TRY(list_threads(pid))) {
        if (thread == pid) continue;
        std::ranges::copy(TRY(empty_if_gone(list_children(pid, thread))), std::back_inserter(all));
    }
    return all;
}

Result<std::string> read_name(pid_t pid) {
    std::string name = TRY(read_proc_file(pid, "comm"));
    if (name.ends_with('\n')) name.pop_back();
    return name;
}

Result<std::string> read_boot_id() {
    return std::string(trim(TRY(read_file(AT_FDCWD, "/proc/sys/kernel/random/boot_id"))));
}

}  // namespace cleanstep::sys
