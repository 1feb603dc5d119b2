#include "common/sys/line_reader.h"

#include <unistd.h>

#include <array>

namespace cleanstep::sys {

std::vector<std::string> LineReader::read() {
    constexpr size_t longest_line = 8192;
    std::array<char, 4096> chunk;
    const ssize_t count = TEMP_FAILURE_RETRY(::read(fd(), chunk.data(), chunk.size()));
    if (count > 0) unread_.append(chunk.data(), static_cast<size_t>(count));
    if (count <= 0) pipe_ = Fd();
    if (count <= 0 || unread_.size() > longest_line) unread_ += '\n';

    const size_t complete = unread_.rfind('\n') + 1;
    const auto views = split(std::string_view(unread_).substr(0, complete), '\n');
    std::vector<std::string> lines(views.begin(), views.end());
    unread_.erase(0, complete);
    return lines;
}

}  // namespace cleanstep::sys
