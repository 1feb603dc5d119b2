// A third copy of slurmd's memory would cost each launch most of a millisecond. So the two processes share it
// until either executes its program: the child goes on with Slurm's stack, and the parent has its own.
#include "plugins/task_reaper/slurmd/split.h"

#include <sched.h>
#include <sys/prctl.h>
#include <ucontext.h>
#include <unistd.h>

#include <array>
#include <csignal>
#include <cstdlib>

#include "common/slurm/programs.h"
#include "common/sys/kernel.h"

namespace cleanstep::reaper {
namespace {

ucontext_t launch;
alignas(16) std::array<char, 65536> parents_stack;
alignas(16) std::array<char, 16384> childs_first_stack;

int resume_launch(void* /*unused*/) {
    return setcontext(&launch);
}

// After the clone it must neither allocate nor lock.
void become_reaper() {
    if (clone(resume_launch, childs_first_stack.end(), CLONE_VM | SIGCHLD, nullptr) < 0) {
        prctl(PR_SET_CHILD_SUBREAPER, 0);
        return;
    }
    // The launch gets the CPU first, and leaves it to us to free the memory.
    constexpr useconds_t head_start = 2000;
    usleep(head_start);
    sys::close_from(STDIN_FILENO);
    const char* const no_variable = nullptr;
    if (chdir("/") == 0)
        execle(slurm::reaper_path, slurm::reaper_name, slurm::reaper_step_mode, nullptr, &no_variable);
    _exit(EXIT_FAILURE);
}

}  // namespace

void put_reaper_above() {
    ucontext_t aside;
    if (getcontext(&aside) != 0) return;
    prctl(PR_SET_CHILD_SUBREAPER, 1);
    // slurmstepd knows its reaper by name, and may look before that has been executed.
    prctl(PR_SET_NAME, slurm::reaper_name);
    aside.uc_stack = {.ss_sp = parents_stack.data(), .ss_flags = 0, .ss_size = parents_stack.size()};
    aside.uc_link = &launch;
    // slurmd's handlers must not run in the parent. The reaper lifts this, and the child has its own mask
    // back.
    sigfillset(&aside.uc_sigmask);
    makecontext(&aside, become_reaper, 0);
    swapcontext(&launch, &aside);
}

}  // namespace cleanstep::reaper
