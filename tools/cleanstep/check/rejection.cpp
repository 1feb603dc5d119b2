#include "tools/cleanstep/check/rejection.h"

#include <algorithm>
#include <cctype>

#include "common/rules/rules.h"

namespace cleanstep::rules {
namespace {

constexpr size_t most_complaints = 10;

std::optional<std::string_view> after(std::string_view text, std::string_view mark) {
    const size_t at = text.find(mark);
    if (at == std::string_view::npos) return std::nullopt;
    return text.substr(at + mark.size());
}

// Slurm names a line that it cannot parse by its number, and otherwise at most its key.
Rejection locate(std::string_view words, const Config& config, std::string_view flat_file) {
    if (const auto rest = after(words, sys::format("Parse error in file {} line ", flat_file))) {
        const size_t line = sys::parse_number<size_t>(rest->substr(0, rest->find(':'))).value_or(0);
        if (line >= 1 && line <= config.settings.size()) {
            return {config.settings[line - 1].place,
                    "cannot parse " + excerpt(after(*rest, ": ").value_or(""))};
        }
    }
    if (const auto key = after(words, "unrecognized key: ")) {
        return {config.get(*key).place, "unrecognized key " + excerpt(*key)};
    }
    // A key that it has retired, or whose value it refuses, stands somewhere in the sentence.
    std::string spaced(words);
    std::ranges::replace_if(
        spaced, [](unsigned char c) { return std::isalnum(c) == 0; }, ' ');
    for (const std::string_view word : sys::split(spaced, ' ')) {
        if (const Place place = config.get(word).place; place.line != 0) return {place, excerpt(words)};
    }
    return {{config.path}, excerpt(words)};
}

std::vector<Rejection> find_complaints(std::string_view log, const Config& config,
                                       std::string_view flat_file) {
    std::vector<Rejection> complaints;
    for (const std::string_view line : sys::split(log, '\n')) {
        auto words = after(line, "fatal: ");
        if (!words) words = after(line, "error: ");
        if (!words || words->starts_with("Unable to process configuration file")) continue;
        if (complaints.size() == most_complaints) {
            complaints.push_back({{}, "and more"});
            break;
        }
        complaints.push_back(locate(sys::trim(*words), config, flat_file));
    }
    return complaints;
}

}  // namespace

Rejection explain_rejection(std::string_view log, const Config& config, std::string_view flat_file) {
    Rejection rejection{{config.path}, {}};
    for (const Rejection& complaint : find_complaints(log, config, flat_file)) {
        if (!rejection.words.empty()) rejection.words += "; ";
        rejection.words += complaint.words;
        if (complaint.place.line == 0) continue;
        if (rejection.place.line == 0) {
            rejection.place = complaint.place;
        } else {
            rejection.words += sys::format(" ({})", complaint.place.describe());
        }
    }
    if (rejection.words.empty()) rejection.words = "nothing, for its parser crashed";
    if (!rejection.words.ends_with('.')) rejection.words += '.';
    return rejection;
}

}  // namespace cleanstep::rules
