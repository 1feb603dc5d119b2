#pragma once

#include <string>
#include <vector>

#include "common/sys/fd.h"

namespace cleanstep::sys {

// What another program says on a pipe.
class LineReader {
public:
    explicit LineReader(Fd pipe = {}) : pipe_(std::move(pipe)) {}

    // -1 once the pipe has ended, which poll() passes over.
    [[nodiscard]] int fd() const { return pipe_.get(); }

    // Reads once, and yields the lines that are now complete. At the end the rest counts as one, and so does
    // a line that has grown too long.
    std::vector<std::string> read();

private:
    Fd pipe_;
    std::string unread_;
};

}  // namespace cleanstep::sys
