#include "tools/cleanstep/views/job_id.h"

#include <algorithm>
#include <array>

namespace cleanstep::tool {
namespace {

// The last three are ours, for what belongs to no step.
constexpr std::array<std::string_view, 6> step_names{"batch",  "extern", "interactive",
                                                     "prolog", "epilog", "docker"};

// "7" or "7+1", without leading zeros.
std::optional<std::pair<uint32_t, std::string>> parse_pair(std::string_view text, std::string_view signs) {
    const size_t sign = text.find_first_of(signs);
    const auto first = sys::parse_number<uint32_t>(text.substr(0, sign));
    if (!first) return std::nullopt;
    if (sign == std::string_view::npos) return std::pair(*first, "");
    const auto second = sys::parse_number<uint32_t>(text.substr(sign + 1));
    if (!second) return std::nullopt;
    return std::pair(*first, text[sign] + std::to_string(*second));
}

std::optional<std::string> parse_step(std::string_view text) {
    std::string word = sys::lower_case(std::string(text));
    if (std::ranges::count(step_names, word) != 0) return word;
    const auto number = parse_pair(text, "+");
    return number ? std::optional(std::to_string(number->first) + number->second) : std::nullopt;
}

bool is_whole_of(std::string_view whole, std::string_view name) {
    return name.substr(0, name.find_first_of("_+")) == whole;
}

}  // namespace

Result<JobId> JobId::parse(std::string_view text) {
    const size_t dot = text.find('.');
    const auto job = parse_pair(text.substr(0, dot), "_+");
    const auto step = dot == std::string_view::npos ? "" : parse_step(text.substr(dot + 1));
    if (!job || job->first == 0 || !step) {
        return fail(EINVAL, "\"{}\" is not a job id: write one like 812, 5_1, 7+1 or 1.batch",
                    sys::printable(text.substr(0, 80)));
    }
    return JobId{job->first, job->second, *step};
}

bool JobId::covers(uint32_t job, std::string_view name, std::string_view its_step) const {
    if (!step.empty() && its_step != step && !is_whole_of(step, its_step)) return false;
    if (part.empty() && job == number) return true;
    if (name.empty()) return false;
    return part.empty() ? is_whole_of(std::to_string(number), name) : name == std::to_string(number) + part;
}

std::string JobId::describe() const {
    return sys::format("{}{}{}{}", number, part, step.empty() ? "" : ".", step);
}

}  // namespace cleanstep::tool
