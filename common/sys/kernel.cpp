#include "common/sys/kernel.h"

#include <dirent.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <array>

#include "common/sys/fd.h"

namespace cleanstep::sys {

pid_t thread_id() {
    return static_cast<pid_t>(syscall(SYS_gettid));
}

bool for_each_entry(int directory, const std::function<void(std::string_view, bool)>& visit) {
    alignas(dirent64) std::array<char, 8192> chunk;
    for (;;) {
        const long size = syscall(SYS_getdents64, directory, chunk.data(), chunk.size());
        if (size <= 0) return size == 0;
        for (long at = 0; at < size;) {
            const auto* entry = reinterpret_cast<const dirent64*>(chunk.data() + at);
            at += entry->d_reclen;
            const std::string_view name = entry->d_name;
            if (name != "." && name != "..") visit(name, entry->d_type == DT_DIR);
        }
    }
}

void for_each_descriptor(const std::function<void(int)>& visit) {
    const Fd open_files(open("/proc/self/fd", O_RDONLY | O_DIRECTORY | O_CLOEXEC));
    for_each_entry(open_files.get(), [&](std::string_view name, bool /*is_directory*/) {
        const int fd = parse_number<int>(name).value_or(open_files.get());
        if (fd != open_files.get()) visit(fd);
    });
}

void close_from(int first) {
    close(first);  // so that there is room for the next one
    for_each_descriptor([&](int fd) {
        if (fd >= first) close(fd);
    });
}

}  // namespace cleanstep::sys
