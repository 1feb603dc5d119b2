#pragma once

#include <functional>
#include <string>
#include <string_view>
#include <vector>

#include "common/sys/result.h"
#include "common/sys/text.h"

namespace cleanstep::rules {

struct Place {
    std::string file;   // empty where no file is at fault
    unsigned line = 0;  // 0 for the file as a whole, as when a default applies

    // "FILE:LINE" or "FILE", printable.
    [[nodiscard]] std::string describe() const {
        return line == 0 ? sys::printable(file) : sys::format("{}:{}", sys::printable(file), line);
    }
};

// Where the parsers get their text, so that they are functions of text alone.
struct Files {
    struct File {
        std::string identity;  // the same under all its names
        std::string text;
    };

    std::function<Result<File>(const std::string& path)> read;
    std::function<Result<std::vector<std::string>>(const std::string& pattern)> expand;
};

Files files_on_disk();

// An absolute `name` as it is; else that name in the folder of `file`.
std::string beside(std::string_view file, std::string_view name);

std::string_view base_name(std::string_view path);

// Follows files that include one another, and stops a cycle or an avalanche.
class IncludeWalk {
public:
    enum class IfMissing { fail, skip };
    using Parse = std::function<Result<>(std::string_view text)>;

    static constexpr size_t deepest = 100;
    static constexpr size_t most_files = 20'000;
    static constexpr size_t most_bytes = size_t{16} << 20;

    explicit IncludeWalk(const Files& files) : files_(files) {}

    // `from` is the line that includes `path`; it is empty for the first file.
    Result<> enter(const std::string& path, const Place& from, IfMissing if_missing, const Parse& parse);

private:
    Result<> admit(const std::string& path, const Files::File& file);

    const Files& files_;
    std::vector<std::string> open_;
    size_t files_read_ = 0;
    size_t bytes_read_ = 0;
};

}  // namespace cleanstep::rules
