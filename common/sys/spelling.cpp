#include "common/sys/spelling.h"

#include <algorithm>
#include <numeric>
#include <utility>
#include <vector>

#include "common/sys/text.h"

namespace cleanstep::sys {
namespace {

size_t edit_distance(const std::string& from, const std::string& to) {
    std::vector<size_t> row(to.size() + 1);
    std::iota(row.begin(), row.end(), size_t{0});
    for (const char letter : from) {
        size_t diagonal = row[0]++;
        for (size_t at = 1; at < row.size(); ++at) {
            const bool differs = letter != to[at - 1];
            const size_t best = std::min({row[at] + 1, row[at - 1] + 1, diagonal + (differs ? 1 : 0)});
            diagonal = std::exchange(row[at], best);
        }
    }
    return row.back();
}

}  // namespace

size_t count_edits(std::string_view word, std::string_view other) {
    constexpr size_t longest_word = 64;
    return edit_distance(lower_case(std::string(word.substr(0, longest_word))),
                         lower_case(std::string(other)));
}

std::string_view nearest_word(std::string_view word, std::span<const std::string_view> candidates) {
    const auto nearest = std::ranges::min_element(
        candidates, {}, [&](std::string_view candidate) { return count_edits(word, candidate); });
    return nearest == candidates.end() ? std::string_view{} : *nearest;
}

}  // namespace cleanstep::sys
