#include "common/sys/file.h"

#include <glob.h>
#include <sys/stat.h>
#include <unistd.h>

#include <array>
#include <climits>
#include <cstdio>
#include <memory>

#include "common/sys/kernel.h"

namespace cleanstep::sys {
namespace {

Failure about(const std::string& path, const Error& error) {
    return fail(error.code, "{}: {}", printable(path), error.message);
}

Result<> write_to_disk(int directory, const std::string& path, std::string_view text, mode_t mode) {
    const Fd file = TRY(open_at(directory, path, O_WRONLY | O_CREAT | O_EXCL, mode));
    TRY(write_all(file.get(), text));
    if (fchmod(file.get(), mode) != 0 || fsync(file.get()) != 0) return fail_errno("cannot write");
    return {};
}

}  // namespace

Result<std::string> read_all(int fd, size_t limit) {
    std::string text;
    std::array<char, 8192> chunk;
    for (;;) {
        const ssize_t count = TEMP_FAILURE_RETRY(read(fd, chunk.data(), chunk.size()));
        if (count < 0) return fail_errno("cannot read");
        if (count == 0) return text;
        text.append(chunk.data(), static_cast<size_t>(count));
        if (text.size() > limit) return fail(EFBIG, "larger than the limit of {} bytes", limit);
    }
}

Result<std::string> read_file(int directory, const std::string& path, size_t limit) {
    const Fd file = TRY(open_at(directory, path, O_RDONLY));
    auto text = read_all(file.get(), limit);
    if (!text) return about(path, text.error());
    return text;
}

Result<std::string> read_link(int directory, const std::string& path) {
    std::array<char, PATH_MAX> target;
    const ssize_t size = readlinkat(directory, path.c_str(), target.data(), target.size());
    if (size < 0) return fail_errno("cannot read link {}", printable(path));
    return std::string(target.data(), static_cast<size_t>(size));
}

Result<> write_all(int fd, std::string_view text) {
    while (!text.empty()) {
        const ssize_t count = TEMP_FAILURE_RETRY(write(fd, text.data(), text.size()));
        if (count < 0) return fail_errno("cannot write");
        text.remove_prefix(static_cast<size_t>(count));
    }
    return {};
}

Result<> write_file(int directory, const std::string& path, std::string_view text) {
    const Fd file = TRY(open_at(directory, path, O_WRONLY));
    if (auto written = write_all(file.get(), text); !written) return about(path, written.error());
    return {};
}

Result<> replace_file(int directory, const std::string& path, std::string_view text, mode_t mode) {
    const std::string temporary = sys::format("{}.{}{}", path, thread_id(), unfinished_suffix);
    unlinkat(directory, temporary.c_str(), 0);
    Result<> outcome = write_to_disk(directory, temporary, text, mode);
    if (outcome && renameat(directory, temporary.c_str(), directory, path.c_str()) != 0) {
        outcome = fail_errno("cannot replace");
    }
    if (outcome) return {};
    unlinkat(directory, temporary.c_str(), 0);
    return about(path, outcome.error());
}

Result<> remove_file(int directory, const std::string& path) {
    if (unlinkat(directory, path.c_str(), 0) == 0) return {};
    return unless_gone(fail_errno("cannot remove {}", printable(path)));
}

Result<bool> is_trustworthy(int fd) {
    struct stat status {};
    if (fstat(fd, &status) != 0) return fail_errno("cannot learn a file's owner");
    return (status.st_uid == 0 || status.st_uid == getuid()) && (status.st_mode & (S_IWGRP | S_IWOTH)) == 0;
}

Result<std::vector<std::string>> list_directory(int directory, const std::string& path, Entries which) {
    const Fd fd = TRY(open_directory(directory, path));
    std::vector<std::string> names;
    const bool listed = for_each_entry(fd.get(), [&](std::string_view name, bool is_directory) {
        if (which == Entries::all || is_directory) names.emplace_back(name);
    });
    if (!listed) return fail_errno("cannot list {}", printable(path));
    return names;
}

Result<std::vector<std::string>> expand_pattern(const std::string& pattern) {
    const auto is_fatal = [](const char*, int code) -> int { return code != ENOENT; };
    glob_t found{};
    const std::unique_ptr<glob_t, decltype(&globfree)> owner(&found, globfree);
    const int code = glob(pattern.c_str(), 0, is_fatal, &found);
    if (code != 0 && code != GLOB_NOMATCH) return fail_errno("cannot list {}", printable(pattern));
    return std::vector<std::string>(found.gl_pathv, found.gl_pathv + found.gl_pathc);
}

}  // namespace cleanstep::sys
