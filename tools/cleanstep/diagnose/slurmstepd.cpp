#include "tools/cleanstep/diagnose/slurmstepd.h"

#include <linux/futex.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <algorithm>
#include <map>
#include <set>

#include "common/sys/disposable.h"
#include "common/sys/file.h"
#include "common/sys/proc.h"
#include "tools/cleanstep/diagnose/json.h"
#include "tools/cleanstep/diagnose/user_stack.h"

namespace cleanstep::diagnose {
namespace {

// Who waits for whom, among the threads of one process.
class Waits {
public:
    explicit Waits(pid_t pid) : pid_(pid), maps_(sys::read_proc_file(pid, "maps").value_or("")) {
        for (const pid_t thread : sys::list_threads(pid).value_or(std::vector<pid_t>{}))
            calls[thread] = parse_blocked_call(sys::read_proc_file(thread, "syscall").value_or(""));
    }

    // True unless time, another process or a thread that is known to be at work can end its wait.
    [[nodiscard]] bool is_endless(pid_t thread, std::set<pid_t> waiting = {}) const {
        if (!waiting.insert(thread).second) return true;
        const auto found = calls.find(thread);
        if (found == calls.end() || !found->second) return false;
        const BlockedCall& call = *found->second;
#ifdef SYS_pause
        if (call.number == SYS_pause) return true;
#endif
        const int operation = static_cast<int>(call.arguments[1]);
        const int command = operation & FUTEX_CMD_MASK;
        const bool has_time_limit = call.arguments[3] != 0;
        if (call.number != SYS_futex || has_time_limit ||
            (command != FUTEX_WAIT && command != FUTEX_WAIT_BITSET))
            return false;

        const std::string_view mapping = mapping_of(call.arguments[0]);
        if ((operation & FUTEX_PRIVATE_FLAG) != 0) {
            const pid_t owner = command == FUTEX_WAIT ? owner_of_mutex(call.arguments[0]) : 0;
            return !calls.contains(owner) || is_endless(owner, waiting);
        }
        // pthread_join waits on a word above the other thread's stack. Any other is shared with some process.
        return std::ranges::any_of(calls, [&](const auto& other) {
            return other.first != thread && other.second &&
                   mapping_of(other.second->stack_pointer) == mapping && is_endless(other.first, waiting);
        });
    }

    std::map<pid_t, std::optional<BlockedCall>> calls;

private:
    [[nodiscard]] std::string_view mapping_of(uint64_t address) const {
        for (const std::string_view line : sys::split(maps_, '\n')) {
            const std::string_view range = line.substr(0, line.find(' '));
            if (address < sys::parse_number<uint64_t>(range.substr(range.find('-') + 1), 16).value_or(0))
                return range;
        }
        return {};
    }

    [[nodiscard]] pid_t owner_of_mutex(uint64_t address) const {
        pthread_mutex_t mutex{};
        const auto memory = sys::open_at(AT_FDCWD, sys::format("/proc/{}/mem", pid_), O_RDONLY);
        return memory && pread(memory->get(), &mutex, sizeof mutex, static_cast<off_t>(address)) > 0
                   ? mutex.__data.__owner
                   : 0;
    }

    pid_t pid_;
    std::string maps_;
};

bool has_living_child(pid_t pid, pid_t thread) {
    const auto children = sys::list_children(pid, thread);
    return !children || std::ranges::any_of(*children, [](pid_t child) {
        const auto status = sys::read_status(child);
        return status && !status->has_process_exited();
    });
}

// Sends each thread with its id and stack. Fails with EDEADLK if none can ever go on.
Result<> read_stacks(pid_t pid, const sys::Send& send) {
    const Waits waits(pid);
    UserStacks stacks(pid);
    bool is_deadlock = waits.is_endless(pid);
    for (const auto& [thread, call] : waits.calls) {
        if (thread != pid && !waits.is_endless(pid)) continue;
        Thread found;
        found.id = thread;
        found.state = 'S';
        found.user_stack = stacks.read(thread, call);
        send(Json(found).dump());
        // Slurm's own threads answer slurmd and poll for ever. A plugin's may be doing the work.
        const bool may_be_working = !was_started_by_slurm(found.user_stack) && !waits.is_endless(thread);
        is_deadlock = is_deadlock && !may_be_working && !has_living_child(pid, thread);
    }
    return is_deadlock ? fail(EDEADLK, "deadlock") : Result<>{};
}

}  // namespace

void look_inside_slurmstepd(Diagnosis& process, sys::Deadline deadline) {
    // A job can give that name to a process of its own, whose files are not to be trusted.
    if (process.name != "slurmstepd" || process.user != 0 || process.cause() < Cause::traced) return;
    const auto found = std::ranges::find(process.threads, process.pid, &Thread::id);
    if (found == process.threads.end() || found->state == 'D') return;
    process.threads = {*found};
    process.threads.front().count = 1;

    const sys::Answer answer =
        sys::run_disposable(std::bind_front(read_stacks, process.pid), deadline).value_or(sys::Answer{});
    const bool is_deadlock = answer.has_failed_with(EDEADLK);
    for (const std::string& part : answer.parts) {
        const auto thread = Json::parse(part).get<Thread>();
        if (thread.id == process.pid) process.threads.front().user_stack = thread.user_stack;
        if (thread.id != process.pid && is_deadlock) process.threads.push_back(thread);
    }

    Thread& first = process.threads.front();
    first.subsystem = find_plugin_call(first.user_stack).value_or(Frame{}).file;
    if (process.tracer != 0 && first.state == 't') {
        first.cause = Cause::traced;
    } else if (first.state == 'T') {
        first.cause = Cause::stopped;
    } else if (is_deadlock) {
        first.cause = Cause::deadlock;
    } else if (first.cause == Cause::unknown && first.user_stack.size() > 1) {
        // On arm64 the stack of a thread that was not stopped can end in the C library, whoever called it.
        first.cause = first.subsystem.empty() ? Cause::slurm : Cause::plugin;
    }
}

}  // namespace cleanstep::diagnose
