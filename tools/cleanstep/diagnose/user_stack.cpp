#include "tools/cleanstep/diagnose/user_stack.h"

#include <elfutils/libdwfl.h>
#include <sys/ptrace.h>
#include <sys/syscall.h>
#include <sys/uio.h>
#include <sys/user.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <cstring>
#include <map>

#include "common/sys/fd.h"

namespace cleanstep::diagnose {

// A copy, so that the thread runs on while its libraries are read.
struct UserStacks::Snapshot {
    std::map<int, Dwarf_Word> registers;  // by DWARF's numbers
    Dwarf_Word program_counter = 0;
    Dwarf_Word stack_pointer = 0;
    std::string stack;
};

namespace {

using Snapshot = UserStacks::Snapshot;

constexpr size_t copied_stack = size_t{256} << 10;
constexpr size_t most_frames = 48;

#if defined(__x86_64__)
constexpr int stack_register = 7;

void read_registers(pid_t thread, Snapshot& snapshot) {
    user_regs_struct all{};
    iovec place{&all, sizeof all};
    if (ptrace(PTRACE_GETREGSET, thread, NT_PRSTATUS, &place) != 0) return;
    // Only those that a function must preserve can locate its caller.
    snapshot = {{{3, all.rbx}, {6, all.rbp}, {12, all.r12}, {13, all.r13}, {14, all.r14}, {15, all.r15}},
                all.rip,
                all.rsp,
                ""};
}
#elif defined(__aarch64__)
constexpr int stack_register = 31;

void read_registers(pid_t thread, Snapshot& snapshot) {
    user_regs_struct all{};
    iovec place{&all, sizeof all};
    if (ptrace(PTRACE_GETREGSET, thread, NT_PRSTATUS, &place) != 0) return;
    snapshot = {{}, all.pc, all.sp, ""};
    for (int number = 0; number < stack_register; ++number) snapshot.registers[number] = all.regs[number];
}
#else
constexpr int stack_register = -1;

void read_registers(pid_t /*thread*/, Snapshot& /*snapshot*/) {}
#endif

// The kernel resumes these after a tracer's stop. Others, such as epoll_wait, would fail with EINTR.
bool is_resumed(const BlockedCall& call) {
    // clang-format off
    constexpr long resumed[] = {
        SYS_futex, SYS_nanosleep, SYS_clock_nanosleep, SYS_restart_syscall, SYS_wait4, SYS_waitid, SYS_ppoll,
        SYS_pselect6, SYS_flock, SYS_fcntl, SYS_rt_sigsuspend,
#ifdef SYS_poll
        SYS_poll, SYS_select, SYS_pause,
#endif
    };
    // clang-format on
    return std::ranges::count(resumed, call.number) != 0;
}

void copy_stack(pid_t thread, Snapshot& snapshot) {
    const auto memory = sys::open_at(AT_FDCWD, sys::format("/proc/{}/mem", thread), O_RDONLY);
    if (!memory) return;
    snapshot.stack.resize(copied_stack);
    const ssize_t count =
        pread(memory->get(), snapshot.stack.data(), copied_stack, static_cast<off_t>(snapshot.stack_pointer));
    snapshot.stack.resize(static_cast<size_t>(std::max<ssize_t>(count, 0)));
}

// Unlike PTRACE_ATTACH this sends no signal, so the thread runs on even if we are killed meanwhile.
bool hold_and_copy(pid_t thread, Snapshot& snapshot) {
    if (ptrace(PTRACE_SEIZE, thread, nullptr, nullptr) != 0) return false;
    int status = 0;
    if (ptrace(PTRACE_INTERRUPT, thread, nullptr, nullptr) != 0 || waitpid(thread, &status, __WALL) != thread)
        return false;
    read_registers(thread, snapshot);
    copy_stack(thread, snapshot);
    // A signal of its own may have stopped it first.
    const long signal = WIFSTOPPED(status) && status >> 16 == 0 ? WSTOPSIG(status) : 0;
    ptrace(PTRACE_DETACH, thread, nullptr, signal);
    return true;
}

constexpr Dwfl_Callbacks file_callbacks{
    .find_elf = dwfl_linux_proc_find_elf,
    // The standard one would ask debuginfod's servers.
    .find_debuginfo = dwfl_build_id_find_debuginfo,
    .section_address = nullptr,
    .debuginfo_path = nullptr,
};

constexpr Dwfl_Thread_Callbacks thread_callbacks{
    .next_thread = [](Dwfl*, void*, void**) -> pid_t { return 0; },
    .get_thread = [](Dwfl*, pid_t, void* snapshot,
                     void** for_thread) { return (*for_thread = snapshot) != nullptr; },
    .memory_read =
        [](Dwfl*, Dwarf_Addr address, Dwarf_Word* word, void* argument) {
            const auto& snapshot = *static_cast<const Snapshot*>(argument);
            const Dwarf_Word offset = address - snapshot.stack_pointer;
            if (offset >= snapshot.stack.size() || snapshot.stack.size() - offset < sizeof *word)
                return false;
            std::memcpy(word, snapshot.stack.data() + offset, sizeof *word);
            return true;
        },
    .set_initial_registers =
        [](Dwfl_Thread* thread, void* argument) {
            const auto& snapshot = *static_cast<const Snapshot*>(argument);
            for (const auto& [number, value] : snapshot.registers)
                dwfl_thread_state_registers(thread, number, 1, &value);
            dwfl_thread_state_register_pc(thread, snapshot.program_counter);
            return stack_register >= 0 &&
                   dwfl_thread_state_registers(thread, stack_register, 1, &snapshot.stack_pointer);
        },
    .detach = nullptr,
    .thread_detach = nullptr,
};

int add_frame(Dwfl_Frame* frame, void* argument) {
    Stack& stack = *static_cast<Stack*>(argument);
    Dwarf_Addr address = 0;
    bool is_innermost = false;
    if (!dwfl_frame_pc(frame, &address, &is_innermost)) return DWARF_CB_ABORT;
    // A return address may lie beyond the end of the calling function.
    if (!is_innermost) --address;
    Dwfl_Module* const module = dwfl_addrmodule(dwfl_thread_dwfl(dwfl_frame_thread(frame)), address);
    if (module == nullptr) return DWARF_CB_ABORT;

    Dwarf_Addr start = 0;
    const std::string_view path =
        dwfl_module_info(module, nullptr, &start, nullptr, nullptr, nullptr, nullptr, nullptr);
    const char* const symbol = dwfl_module_addrname(module, address);
    const std::string function = symbol != nullptr ? std::string(symbol, std::strcspn(symbol, "@."))
                                                   : sys::format("{:#x}", address - start);
    stack.push_back(sys::format("{} [{}]", function, path.substr(path.rfind('/') + 1)));
    return stack.size() < most_frames ? DWARF_CB_OK : DWARF_CB_ABORT;
}

}  // namespace

UserStacks::UserStacks(pid_t pid)
    : pid_(pid), snapshot_(std::make_unique<Snapshot>()), session_(dwfl_begin(&file_callbacks)) {
    // After a failure here, every stack is empty.
    if (session_ == nullptr || dwfl_linux_proc_report(session_, pid_) != 0) return;
    dwfl_report_end(session_, nullptr, nullptr);
    dwfl_attach_state(session_, nullptr, pid_, &thread_callbacks, snapshot_.get());
}

UserStacks::~UserStacks() {
    dwfl_end(session_);
}

Stack UserStacks::read(pid_t thread, const std::optional<BlockedCall>& call) {
    Stack stack;
    const bool is_copied = (!call || is_resumed(*call)) && hold_and_copy(thread, *snapshot_);
    if (session_ == nullptr || (!is_copied && !call)) return stack;
    if (!is_copied) {
        *snapshot_ = {{}, call->program_counter, call->stack_pointer, ""};
        copy_stack(thread, *snapshot_);
    }
    dwfl_getthread_frames(session_, thread, add_frame, &stack);
    return stack;
}

}  // namespace cleanstep::diagnose
