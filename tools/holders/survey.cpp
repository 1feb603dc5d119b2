#include "tools/holders/survey.h"

#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <ctime>

#include "common/sys/file.h"
#include "common/sys/proc.h"

namespace cleanstep::holders {
namespace {

std::vector<pid_t> threads_of(pid_t pid) {
    return sys::list_threads(pid).value_or(std::vector<pid_t>{});
}

Result<bool> thread_can_write(pid_t pid, pid_t thread, const std::string& pipe_name) {
    const sys::Fd table = TRY(sys::open_directory(AT_FDCWD, sys::format("/proc/{}/task/{}/fd", pid, thread)));
    const std::vector<std::string> descriptors = TRY(sys::list_directory(table.get(), "."));
    if (descriptors.empty()) return fail(ESRCH, "thread {} has exited", thread);
    return std::ranges::any_of(descriptors, [&](const std::string& descriptor) {
        // The link's own mode says how the descriptor was opened.
        struct stat link {};
        return sys::read_link(table.get(), descriptor).value_or("") == pipe_name &&
               fstatat(table.get(), descriptor.c_str(), &link, AT_SYMLINK_NOFOLLOW) == 0 &&
               (link.st_mode & S_IWUSR) != 0;
    });
}

// A defunct leader can have live threads.
Result<bool> can_write(pid_t pid, const std::string& pipe_name) {
    auto writes = thread_can_write(pid, pid, pipe_name);
    if (writes || !writes.error().is_gone()) return writes;
    for (const pid_t thread : threads_of(pid)) {
        if (thread == pid) continue;
        writes = thread_can_write(pid, thread, pipe_name);
        if (writes || !writes.error().is_gone()) return writes;
    }
    return false;
}

// To the nanosecond, so any input, output or wake-up changes it.
int64_t cpu_time(pid_t pid) {
    clockid_t clock{};
    timespec used{};
    if (clock_getcpuclockid(pid, &clock) != 0 || clock_gettime(clock, &used) != 0) return 0;
    return used.tv_sec * std::nano::den + used.tv_nsec;
}

bool runs_or_waits_in_kernel(pid_t pid, pid_t thread) {
    const auto status = sys::read_status(pid, thread);
    return status && (status->state == 'R' || status->state == 'D');
}

}  // namespace

HolderSurvey::HolderSurvey(pid_t group, ino_t pipe_inode)
    : group_(group), pipe_name_(sys::format("pipe:[{}]", pipe_inode)) {}

Result<Holders> HolderSurvey::look() {
    std::vector<pid_t> processes = TRY(sys::list_processes());
    std::ranges::sort(processes);
    std::erase_if(without_pipe_, [&](pid_t pid) { return !std::ranges::binary_search(processes, pid); });

    std::vector<pid_t> in_session;
    std::vector<pid_t> workers;
    std::vector<pid_t> outsiders;
    const pid_t session = getsid(0);
    for (const pid_t pid : processes) {
        if (pid == group_ || pid == getpid()) continue;
        if (getsid(pid) != session) {
            outsiders.push_back(pid);
            continue;
        }
        // In doubt it counts as a holder, which gives it the longest protection.
        const bool is_holder = holds(pid).value_or(true);
        if (is_holder) in_session.push_back(pid);
        if (is_holder || getpgid(pid) == group_) workers.push_back(pid);
    }

    const auto is_daemon = [&](pid_t pid) { return holds(pid).value_or(false); };
    if (!daemon_ || !is_daemon(*daemon_)) {
        // Pids are handed out in a cycle, so a daemon is likely to be among the first after the script's.
        std::rotate(outsiders.begin(), std::ranges::upper_bound(outsiders, group_), outsiders.end());
        const auto found = std::ranges::find_if(outsiders, is_daemon);
        daemon_ = found != outsiders.end() ? std::optional(*found) : std::nullopt;
    }

    const Holding holding{
        .session_holds = !in_session.empty(),
        .daemon_holds = daemon_.has_value(),
        .session_worked = has_worked(workers),
    };
    return Holders{holding, holding.session_holds || !daemon_ ? in_session : std::vector{*daemon_}};
}

// slurmd is in the session too, with thousands of descriptors on a busy node.
Result<bool> HolderSurvey::holds(pid_t pid) {
    const auto place = std::ranges::lower_bound(without_pipe_, pid);
    if (place != without_pipe_.end() && *place == pid) return false;
    const bool writes = TRY(can_write(pid, pipe_name_));
    // A member of the group may have been moving it to another number.
    if (!writes && getpgid(pid) != group_) without_pipe_.insert(place, pid);
    return writes;
}

// The work of descendants counts too: a holder may be waiting for a command that has other output.
bool HolderSurvey::has_worked(const std::vector<pid_t>& members) {
    std::map<pid_t, int64_t> cpu_times;
    bool busy = false;
    for (std::vector<pid_t> unvisited = members; !unvisited.empty();) {
        const pid_t pid = unvisited.back();
        unvisited.pop_back();
        if (!cpu_times.emplace(pid, cpu_time(pid)).second) continue;
        for (const pid_t thread : threads_of(pid)) {
            busy = busy || runs_or_waits_in_kernel(pid, thread);
            const auto children = sys::list_children(pid, thread).value_or(std::vector<pid_t>{});
            unvisited.insert(unvisited.end(), children.begin(), children.end());
        }
    }
    const bool changed = cpu_times != cpu_times_;
    cpu_times_ = std::move(cpu_times);
    return busy || changed;
}

}  // namespace cleanstep::holders
