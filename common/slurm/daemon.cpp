#include "common/slurm/daemon.h"

#include <memory>
#include <vector>

#include "common/slurm/entry.h"
#include "common/slurm/private_api.h"
#include "common/sys/clock.h"
#include "common/sys/detachment.h"
#include "common/sys/signals.h"

namespace cleanstep::slurm {
namespace {

// As for Slurm's own threads. `slurmd -M` locks all of it in memory.
constexpr size_t stack_size = size_t{1} << 20;

struct Thread {
    const char* name;
    ThreadBody body;
};

// Only touched while slurmd starts up. The daemon has none left, so its own children start nothing.
using Actions = std::vector<std::function<Result<>()>>;
Actions* postponed = nullptr;
sys::Detachment daemonizing;

void* run(void* argument) {
    const std::unique_ptr<Thread> thread(static_cast<Thread*>(argument));
    pthread_setname_np(pthread_self(), thread->name);
    guarded(thread->body);
    return nullptr;
}

void before_fork() {
    daemonizing.before_fork();
}

void run_postponed_if_daemon() {
    if (postponed == nullptr || !daemonizing.completes_with_this_fork()) return;
    const std::unique_ptr<Actions> actions(std::exchange(postponed, nullptr));
    for (const auto& action : *actions) guarded(action);
}

}  // namespace

Result<> start_thread(const char* name, ThreadBody body) {
    auto thread = std::make_unique<Thread>(Thread{name, std::move(body)});
    const sys::SignalsBlocked inherited_mask;
    pthread_attr_t attributes;
    pthread_attr_init(&attributes);
    pthread_attr_setdetachstate(&attributes, PTHREAD_CREATE_DETACHED);
    pthread_attr_setstacksize(&attributes, stack_size);
    pthread_t id{};
    const int code = pthread_create(&id, &attributes, run, thread.get());
    pthread_attr_destroy(&attributes);

    if (code != 0) return fail_with_cause(code, sys::format("cannot start the thread {}", name));
    std::ignore = thread.release();
    return {};
}

Result<> run_in_slurmd(std::function<Result<>()> action) {
    if (!cs_slurmd_will_daemonize()) return action();
    if (postponed == nullptr) {
        if (const int code = pthread_atfork(before_fork, nullptr, run_postponed_if_daemon); code != 0) {
            return fail_with_cause(code, "cannot install a fork handler");
        }
        postponed = new Actions;
    }
    postponed->push_back(std::move(action));
    return {};
}

Result<> start_slurmd_thread(const char* name, ThreadBody body) {
    return run_in_slurmd([name, body = std::move(body)] { return start_thread(name, body); });
}

void await_root() {
    sys::Backoff backoff(sys::from_now(std::chrono::seconds(2)));
    while (geteuid() != getuid() && backoff.pause()) {
    }
}

}  // namespace cleanstep::slurm
