#include "common/state/leftovers.h"

#include <algorithm>

#include "common/slurm/programs.h"

namespace cleanstep::state {

void Leftovers::add(const sys::Sighted& process) {
    const sys::ProcStatus& status = process.status;
    if (status.anonymous_kib == 0 || status.name == slurm::relay_name) return;
    if (kib_of_.emplace(process.pid, status.anonymous_kib).second) ++count_of_[status.name];
}

uint64_t Leftovers::kib() const {
    uint64_t sum = 0;
    for (const auto& entry : kib_of_) sum += entry.second;
    return sum;
}

std::string Leftovers::describe() const {
    return sys::format("killed {} holding {}: {}", sys::counted(count(), "leftover process"),
                       sys::size_in_words(kib()), list_names(count_of_));
}

std::string list_names(const std::map<std::string, uint64_t>& counts) {
    constexpr size_t most_named = 5;
    constexpr size_t longest_name = 64;
    std::multimap<uint64_t, std::string_view, std::greater<>> commonest;
    for (const auto& [name, count] : counts) commonest.emplace(count, name);
    std::string words;
    size_t named = 0;
    uint64_t others = 0;
    for (const auto& [count, name] : commonest) {
        if (++named > most_named) {
            others += count;
            continue;
        }
        words += (named == 1 ? "" : ", ") + sys::printable(name.substr(0, longest_name));
        if (count > 1) words += sys::format(" ({})", count);
    }
    return others == 0 ? words : sys::format("{} and {} more", words, others);
}

}  // namespace cleanstep::state
