#include "tests/mock_slurmd/host.h"

#include <dlfcn.h>
#include <gtest/gtest.h>

#include <array>
#include <cstdarg>
#include <cstdio>
#include <cstring>
#include <filesystem>
#include <mutex>

#include "common/slurm/programs.h"
#include "tests/testbed/cgroups.h"

extern "C" {
#include <slurm/spank.h>
}

namespace cleanstep::mock {
namespace {

thread_local bool in_plugin = false;

// Never destroyed: the plugins' threads may log while the process exits.
std::mutex& log_mutex = *new std::mutex;
std::vector<std::string>& log_lines = *new std::vector<std::string>;

void write_log(const char* level, const char* pattern, va_list arguments) {
    const InSlurm unwatched;
    std::array<char, 8192> text;
    vsnprintf(text.data(), text.size(), pattern, arguments);
    const std::lock_guard lock(log_mutex);
    log_lines.push_back(sys::format("{}: {}", level, text.data()));
}

// A build that is not staged has no hook for the tracker to name. The sandbox keeps changes to /usr to
// itself.
class StandInHook final : public testing::Environment {
    void SetUp() override {
        const std::filesystem::path hook = slurm::timer_hook_path;
        if (std::filesystem::exists(hook) || !hook.string().starts_with("/usr/")) return;
        std::filesystem::create_directories(hook.parent_path());
        std::filesystem::create_symlink("/bin/true", hook);
    }
};

const testing::Environment* const stand_in_hook = testing::AddGlobalTestEnvironment(new StandInHook);

}  // namespace

mock_config default_config() {
    return {
        .node = node_name,
        .spool = spool,
        .proctrack_type = "proctrack/lockedcgroup",
        .task_plugin = "task/reaper",
        .cgroup_plugin = "autodetect",
        .cgroup_mountpoint = testbed::cgroup_mountpoint,
        .unkillable_timeout = 600,  // so that a wait which runs into it shows as a hang
        .contain = false,
        .signal_children = false,
    };
}

Host& host() {
    static Host& instance = *new Host;  // the plugins' threads outlive exit()
    return instance;
}

void answer(std::string_view call, Answer answer) {
    host().on_slurm_call = [=](std::string_view made) { return made == call ? answer : Answer::proceed; };
}

void enter_plugin(const std::function<void()>& call) {
    int error = 0;
    const auto run = [&] {
        in_plugin = true;
        call();
        in_plugin = false;
        error = errno;
    };
    if (host().on_entry) host().on_entry();
    if (host().on_system_call) {
        testbed::intercept(host().on_system_call, run);
    } else {
        run();
    }
    errno = error;
}

InSlurm::InSlurm() : was_in_plugin_(std::exchange(in_plugin, false)) {}

InSlurm::InSlurm(std::string_view call) : InSlurm() {
    if (host().on_slurm_call) answer_ = host().on_slurm_call(call);
}

InSlurm::~InSlurm() {
    in_plugin = was_in_plugin_;
}

std::vector<std::string> logged(std::string_view part) {
    const std::lock_guard lock(log_mutex);
    std::vector<std::string> lines = log_lines;
    std::erase_if(lines, [&](const std::string& line) { return line.find(part) == std::string::npos; });
    return lines;
}

extern "C" {

#define MOCK_LOG_FUNCTION(level)                   \
    void slurm_##level(const char* pattern, ...) { \
        va_list arguments;                         \
        va_start(arguments, pattern);              \
        write_log(#level, pattern, arguments);     \
        va_end(arguments);                         \
    }
MOCK_LOG_FUNCTION(error)
MOCK_LOG_FUNCTION(info)
MOCK_LOG_FUNCTION(debug)

bool running_in_slurmd() {
    const InSlurm call("running_in_slurmd");
    return host().program == Program::slurmd;
}

spank_context_t spank_context() {
    if (host().program == Program::srun) return S_CTX_LOCAL;
    return host().program == Program::slurmd ? S_CTX_SLURMD : S_CTX_REMOTE;
}

#if MOCK_OWNS_MALLOC
void* __libc_malloc(size_t size);

// Fails only for the plugins' own operator new: the dynamic loader, for one, would abort.
void* malloc(size_t size) noexcept {
    Dl_info caller{};
    const bool fails = in_plugin && host().should_fail_allocation &&
                       dladdr(__builtin_return_address(0), &caller) != 0 &&
                       strstr(caller.dli_fname, "/plugins/") != nullptr && host().should_fail_allocation();
    return fails ? nullptr : __libc_malloc(size);
}
#endif

}  // extern "C"

}  // namespace cleanstep::mock
