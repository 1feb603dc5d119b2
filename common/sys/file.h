#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "common/sys/fd.h"

namespace cleanstep::sys {

inline constexpr size_t default_read_limit = size_t{64} << 20;

// From the current offset to the end. Fails with EFBIG past the limit.
Result<std::string> read_all(int fd, size_t limit = default_read_limit);
Result<std::string> read_file(int directory, const std::string& path, size_t limit = default_read_limit);
Result<std::string> read_link(int directory, const std::string& path);

Result<> write_all(int fd, std::string_view text);

// For control files of the kernel, which already exist.
Result<> write_file(int directory, const std::string& path, std::string_view text);

// Ends the name of a file that is still being written.
inline constexpr std::string_view unfinished_suffix = ".tmp";

inline bool is_unfinished(std::string_view name) {
    return name.ends_with(unfinished_suffix);
}

// Readers, and the disk after a crash, hold the old text or the new. It is written beside the old, under an
// unfinished name.
Result<> replace_file(int directory, const std::string& path, std::string_view text, mode_t mode = 0600);

// Succeeds if it is gone already.
Result<> remove_file(int directory, const std::string& path);

// False if anyone but root, or the user we run as, could change it.
Result<bool> is_trustworthy(int fd);

enum class Entries { all, directories };

// Names in no order, without "." and "..".
Result<std::vector<std::string>> list_directory(int directory, const std::string& path,
                                                Entries which = Entries::all);

// The names that glob(3) finds, if any.
Result<std::vector<std::string>> expand_pattern(const std::string& pattern);

}  // namespace cleanstep::sys
