#pragma once

#include <span>
#include <string_view>

namespace cleanstep::sys {

// Letters added, dropped or changed, ignoring case.
size_t count_edits(std::string_view word, std::string_view other);

// The candidate that is the fewest edits away from a mistyped word, ignoring case.
std::string_view nearest_word(std::string_view word, std::span<const std::string_view> candidates);

}  // namespace cleanstep::sys
