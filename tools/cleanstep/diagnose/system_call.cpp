#include "tools/cleanstep/diagnose/system_call.h"

#include <fcntl.h>
#include <sys/syscall.h>

#include <algorithm>

#include "common/sys/text.h"

namespace cleanstep::diagnose {
namespace {

// A letter for each argument: 'f' a descriptor, 'p' a path, 'd' the directory of the next path, '-' other.
struct Signature {
    long number;
    std::string_view name;
    std::string_view arguments;
};

#define CALL(name, arguments)        \
    Signature {                      \
        SYS_##name, #name, arguments \
    }

// close has no 'f': the descriptor is free before the wait begins, and may name another file by now.
// clang-format off
constexpr Signature signatures[] = {
    CALL(read, "f"), CALL(readv, "f"), CALL(pread64, "f"), CALL(preadv, "f"), CALL(preadv2, "f"),
    CALL(write, "f"), CALL(writev, "f"), CALL(pwrite64, "f"), CALL(pwritev, "f"), CALL(pwritev2, "f"),
    CALL(sendfile, "ff"), CALL(splice, "f-f"), CALL(copy_file_range, "f-f"), CALL(mmap, "----f"),
    CALL(fsync, "f"), CALL(fdatasync, "f"), CALL(syncfs, "f"), CALL(ftruncate, "f"), CALL(fallocate, "f"),
    CALL(lseek, "f"), CALL(ioctl, "f"), CALL(fcntl, "f"), CALL(flock, "f"), CALL(getdents64, "f"),
    CALL(fstat, "f"), CALL(fstatfs, "f"), CALL(fchdir, "f"), CALL(fchmod, "f"), CALL(fchown, "f"),
    CALL(fgetxattr, "f"), CALL(fsetxattr, "f"), CALL(flistxattr, "f"),
    CALL(openat, "dp"), CALL(newfstatat, "dp"), CALL(statx, "dp"), CALL(faccessat, "dp"),
    CALL(readlinkat, "dp"), CALL(mkdirat, "dp"), CALL(mknodat, "dp"), CALL(unlinkat, "dp"),
    CALL(fchmodat, "dp"), CALL(fchownat, "dp"), CALL(utimensat, "dp"), CALL(execveat, "dp"),
    CALL(renameat2, "dpdp"), CALL(linkat, "dpdp"), CALL(symlinkat, "-dp"),
    CALL(execve, "p"), CALL(chdir, "p"), CALL(statfs, "p"), CALL(truncate, "p"), CALL(umount2, "p"),
    CALL(getxattr, "p"), CALL(lgetxattr, "p"), CALL(setxattr, "p"), CALL(listxattr, "p"),
    CALL(close, ""), CALL(exit, ""), CALL(exit_group, ""), CALL(sync, ""), CALL(msync, ""), CALL(munmap, ""),
    CALL(futex, ""), CALL(wait4, ""), CALL(ppoll, ""), CALL(accept4, ""), CALL(clock_nanosleep, ""),
#ifdef SYS_renameat
    CALL(renameat, "dpdp"),
#endif
#ifdef SYS_faccessat2
    CALL(openat2, "dp"), CALL(faccessat2, "dp"),
#endif
#ifdef SYS_open  // newer architectures lack these
    CALL(open, "p"), CALL(creat, "p"), CALL(stat, "p"), CALL(lstat, "p"), CALL(access, "p"),
    CALL(readlink, "p"), CALL(mkdir, "p"), CALL(rmdir, "p"), CALL(unlink, "p"), CALL(chmod, "p"),
    CALL(chown, "p"), CALL(rename, "pp"), CALL(link, "pp"), CALL(symlink, "-p"),
    CALL(poll, ""),
#endif
};
// clang-format on

}  // namespace

std::optional<BlockedCall> parse_blocked_call(std::string_view text) {
    // The number, six arguments, the stack pointer and the program counter.
    const auto words = sys::split(sys::trim(text), ' ');
    if (words.size() != 9) return std::nullopt;
    const auto number = sys::parse_number<long>(words[0]);
    if (!number) return std::nullopt;
    std::array<uint64_t, 8> values{};
    for (size_t at = 0; at < values.size(); ++at) {
        const std::string_view word = words[at + 1];
        const auto value =
            word.starts_with("0x") ? sys::parse_number<uint64_t>(word.substr(2), 16) : std::nullopt;
        if (!value) return std::nullopt;
        values.at(at) = *value;
    }
    BlockedCall call{*number, {}, values[6], values[7]};
    std::copy_n(values.begin(), call.arguments.size(), call.arguments.begin());
    return call;
}

SystemCall interpret(const BlockedCall& blocked) {
    const auto* const signature = std::ranges::find(signatures, blocked.number, &Signature::number);
    if (signature == std::end(signatures)) return {std::to_string(blocked.number), {}};

    SystemCall call{std::string(signature->name), {}};
    int directory = AT_FDCWD;
    for (size_t index = 0; index < signature->arguments.size(); ++index) {
        const char kind = signature->arguments[index];
        const uint64_t value = blocked.arguments.at(index);
        if (kind == 'f') call.files.push_back({static_cast<int>(value), 0});
        if (kind == 'd') directory = static_cast<int>(value);
        if (kind == 'p') call.files.push_back({directory, value});
    }
    return call;
}

}  // namespace cleanstep::diagnose
