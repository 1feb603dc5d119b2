#pragma once

#include <map>
#include <string>

#include "common/sys/proc.h"

namespace cleanstep::state {

// The processes that one step left, and that were killed.
class Leftovers {
public:
    // Passes over one that is known, or was exiting anyway.
    void add(const sys::Sighted& process);

    [[nodiscard]] uint64_t count() const { return kib_of_.size(); }
    [[nodiscard]] uint64_t kib() const;

    // "killed 3 leftover processes holding 1.2 GiB: python3 (2), sleep". Printable.
    [[nodiscard]] std::string describe() const;

private:
    std::map<pid_t, uint64_t> kib_of_;
    std::map<std::string, uint64_t> count_of_;
};

// "a (2), b and 3 more", the commonest first. Printable.
std::string list_names(const std::map<std::string, uint64_t>& counts);

}  // namespace cleanstep::state
