#include "common/rules/files.h"

#include <sys/stat.h>

#include <algorithm>

#include "common/sys/file.h"

namespace cleanstep::rules {
namespace {

Result<Files::File> read_from_disk(const std::string& path) {
    const sys::Fd file = TRY(sys::open_at(AT_FDCWD, path, O_RDONLY | O_NONBLOCK | O_NOCTTY));
    struct stat status {};
    if (fstat(file.get(), &status) != 0) return fail_errno("cannot examine {}", sys::printable(path));
    if (S_ISFIFO(status.st_mode)) return fail(EINVAL, "{} is a pipe, not a file", sys::printable(path));
    auto text = sys::read_all(file.get(), IncludeWalk::most_bytes);
    if (!text) return fail(text.error().code, "{}: {}", sys::printable(path), text.error().message);
    return Files::File{sys::format("{}:{}", status.st_dev, status.st_ino), *std::move(text)};
}

Failure included_from(const Place& from, const Error& error) {
    if (from.file.empty()) return Failure(error);
    return fail(error.code, "{}: cannot include: {}", from.describe(), error.message);
}

}  // namespace

Files files_on_disk() {
    return {read_from_disk, sys::expand_pattern};
}

std::string beside(std::string_view file, std::string_view name) {
    if (name.starts_with('/')) return std::string(name);
    return std::string(file.substr(0, file.rfind('/') + 1)).append(name);
}

std::string_view base_name(std::string_view path) {
    return path.substr(path.rfind('/') + 1);
}

Result<> IncludeWalk::enter(const std::string& path, const Place& from, IfMissing if_missing,
                            const Parse& parse) {
    const auto file = files_.read(path);
    if (!file && file.error().code == ENOENT && if_missing == IfMissing::skip) return {};
    if (!file) return included_from(from, file.error());
    if (const auto admitted = admit(path, *file); !admitted) return included_from(from, admitted.error());
    open_.push_back(file->identity);
    Result<> outcome = parse(file->text);
    open_.pop_back();
    return outcome;
}

Result<> IncludeWalk::admit(const std::string& path, const Files::File& file) {
    if (std::ranges::count(open_, file.identity) > 0) {
        return fail(ELOOP, "{} leads back to this line, in a cycle", sys::printable(path));
    }
    bytes_read_ += file.text.size();
    if (open_.size() >= deepest || ++files_read_ > most_files || bytes_read_ > most_bytes) {
        return fail(EFBIG, "{} is past the limit of {} files, {} deep, with {} MiB in all",
                    sys::printable(path), most_files, deepest, most_bytes >> 20);
    }
    return {};
}

}  // namespace cleanstep::rules
