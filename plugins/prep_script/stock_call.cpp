#include "plugins/prep_script/stock_call.h"

#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <atomic>
#include <thread>

#include "common/slurm/daemon.h"
#include "common/slurm/log.h"
#include "common/slurm/private_api.h"
#include "common/slurm/programs.h"
#include "common/state/open_script.h"
#include "common/sys/file.h"

namespace cleanstep::prep {
namespace {

constexpr char stock_has_returned = '.';

std::atomic<unsigned> calls_under_way;

using slurm::ConfigurationLock;

// Guarded by that lock.
struct Diversion {
    sys::Fd reaper;  // never closed: Slurm may be about to execute it
    bool is_allowed = false;
    std::array<std::vector<std::string>, 2> site_patterns;  // by is_epilog
    uint64_t count = 0;                                     // how often the reaper was put in their place
};

Diversion& diversion() {
    static Diversion& instance = *new Diversion;
    return instance;
}

// For a child, which will have closed its own copy by the time that it needs it.
std::string path_to(const sys::Fd& fd) {
    return sys::format("/proc/{}/fd/{}", getpid(), fd.get());
}

bool is_diverted(bool is_epilog) {
    const cs_scripts scripts = cs_scripts_in_force(is_epilog);
    return scripts.count == 1 && scripts.patterns[0] == path_to(diversion().reaper);
}

// Before each call, since up to 23.02 a reconfigure puts the site's scripts back without a word. Yields a
// number that stays the same for as long as the reaper remains in their place.
std::optional<uint64_t> divert(bool is_epilog) {
    const ConfigurationLock lock;
    const cs_scripts scripts = cs_scripts_in_force(is_epilog);
    if (is_diverted(is_epilog)) return diversion().count;
    // slurmd passes the scripts in force on to the extern step.
    if (!diversion().is_allowed || scripts.count == 0 || (cs_in_slurmd() && cs_scripts_run_in_job())) {
        return std::nullopt;
    }
    diversion().site_patterns.at(is_epilog).assign(scripts.patterns, scripts.patterns + scripts.count);
    const std::string reaper = path_to(diversion().reaper);
    cs_set_scripts_in_force(is_epilog, std::array{reaper.c_str()}.data(), 1);
    return ++diversion().count;
}

// Whether Slurm can have run nothing but the reaper since divert() gave that number.
bool has_stayed_diverted(bool is_epilog, uint64_t count) {
    const ConfigurationLock lock;
    return diversion().count == count && (is_diverted(is_epilog) || !diversion().is_allowed);
}

}  // namespace

struct StockCall::Shared {
    sys::Fd environment;
    sys::Pipe bell;
    int outcome = 0;
    std::atomic<bool> has_returned;
};

void open_reaper() {
    auto reaper = sys::open_at(AT_FDCWD, slurm::reaper_path, O_PATH);
    // task/reaper reports a reaper that is missing.
    if (!reaper || access(slurm::reaper_path, X_OK) != 0) return;
    diversion().reaper = std::move(*reaper);
    diversion().is_allowed = true;
}

void leave_scripts_to_slurm() {
    const ConfigurationLock lock;
    diversion().is_allowed = false;
    for (const bool is_epilog : {false, true}) {
        if (!is_diverted(is_epilog)) continue;
        std::vector<const char*> patterns;
        std::ranges::transform(diversion().site_patterns.at(is_epilog), std::back_inserter(patterns),
                               &std::string::c_str);
        cs_set_scripts_in_force(is_epilog, patterns.data(), static_cast<uint32_t>(patterns.size()));
    }
}

void await_stock_calls() {
    for (unsigned calls = calls_under_way; calls != 0; calls = calls_under_way) calls_under_way.wait(calls);
}

bool has_anything_to_run(const Request& request) {
    const ConfigurationLock lock;
    return cs_scripts_in_force(request.is_epilog()).count != 0 || cs_has_spank_hook(request.is_epilog());
}

Result<std::optional<Handover>> StockCall::start() {
    const bool is_epilog = request_.is_epilog();
    const std::optional<uint64_t> diverted = divert(is_epilog);
    auto environment = TRY(call());
    if (!environment && await_outcome() != 0 && diverted && has_stayed_diverted(is_epilog, *diverted)) {
        slurm::log_error(
            "{} did not answer, so prologs and epilogs run as on stock Slurm until slurmd restarts",
            slurm::reaper_path);
        leave_scripts_to_slurm();
        environment = TRY(call());
    }
    if (!environment) return std::nullopt;
    const ConfigurationLock lock;
    return Handover{diversion().site_patterns.at(is_epilog), std::move(*environment)};
}

int StockCall::await_outcome() const {
    shared_->has_returned.wait(false);
    return shared_->outcome;
}

// The reaper writes its environment to a file and then rings the bell, which the thread does too in the end.
Result<std::optional<std::vector<std::string>>> StockCall::call() {
    shared_ = std::make_shared<Shared>();
    shared_->environment = sys::Fd(memfd_create("script environment", MFD_CLOEXEC));
    if (!shared_->environment) return fail_errno("cannot make a file in memory");
    shared_->bell = TRY(sys::make_pipe());
    const std::array ours{sys::format("{}={}", slurm::reply_file_variable, path_to(shared_->environment)),
                          sys::format("{}={}", slurm::reply_pipe_variable, path_to(shared_->bell.write_end))};
    // With this thread's signal mask, which SPANK's hooks inherit.
    std::thread([request = request_, shared = shared_, variables = ours,
                 name = state::name_of_hook_thread(cs_prep_job_id(request_.job), request_.kind)]() mutable {
        ++calls_under_way;
        pthread_setname_np(pthread_self(), name.c_str());
        shared->outcome = cs_prep_stock_run(request.is_epilog(), request.job, request.credential,
                                            variables[0].data(), variables[1].data());
        shared->has_returned = true;
        shared->has_returned.notify_all();
        std::ignore = write(shared->bell.write_end.get(), &stock_has_returned, 1);
        --calls_under_way;
        calls_under_way.notify_all();
    }).detach();

    char ring = stock_has_returned;
    std::ignore = TEMP_FAILURE_RETRY(read(shared_->bell.read_end.get(), &ring, 1));
    if (ring == stock_has_returned) return std::nullopt;
    std::vector<std::string> environment;
    const std::string text = TRY(sys::read_all(shared_->environment.get()));
    for (const std::string_view variable : sys::split(text, '\0')) {
        if (std::ranges::count(ours, variable) == 0) environment.emplace_back(variable);
    }
    return environment;
}

}  // namespace cleanstep::prep
