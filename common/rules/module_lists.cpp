#include "common/rules/module_lists.h"

#include <algorithm>

#include "common/sys/text.h"

namespace cleanstep::rules {
namespace {

struct PlugstackReader {
    const Files& files;
    IncludeWalk walk{files};
    std::vector<SpankLine> lines{};

    Result<> read(const std::string& path, const Place& from) {
        return walk.enter(path, from, IncludeWalk::IfMissing::skip, [&](std::string_view text) -> Result<> {
            for (const WordLine& line : word_lines(text)) {
                if (line.words.size() >= 2) TRY(add({{path, line.number}, line.words[0], line.words[1]}));
            }
            return {};
        });
    }

    Result<> add(SpankLine line) {
        if (line.keyword != "include") {
            lines.push_back(std::move(line));
            return {};
        }
        for (const std::string& path : TRY(files.expand(beside(line.place.file, line.plugin)))) {
            TRY(read(path, line.place));
        }
        return {};
    }
};

std::vector<WordLine> join_continued(std::vector<WordLine> lines) {
    std::vector<WordLine> joined;
    bool continues = false;
    for (WordLine& line : lines) {
        if (!continues) joined.push_back({line.number, {}});
        continues = line.words.back().ends_with('\\');
        if (continues) line.words.back().pop_back();
        if (line.words.back().empty()) line.words.pop_back();
        std::ranges::move(line.words, std::back_inserter(joined.back().words));
    }
    return joined;
}

struct PamReader {
    const std::string& service;
    IncludeWalk walk;
    std::vector<PamLine> lines{};

    // "session include FILE" takes only that type of line from FILE. An empty `type` takes all.
    Result<> read(const std::string& path, const Place& from, std::string_view type) {
        return walk.enter(path, from, IncludeWalk::IfMissing::skip, [&](std::string_view text) -> Result<> {
            for (const WordLine& line : join_continued(word_lines(text))) {
                if (line.words.size() >= 2) TRY(add(line.words, {path, line.number}, type));
            }
            return {};
        });
    }

    Result<> add(const std::vector<std::string>& words, const Place& place, std::string_view wanted_type) {
        if (words[0] == "@include") return read(beside(service, words[1]), place, wanted_type);
        const std::string_view type = std::string_view(words[0]).substr(words[0].starts_with('-') ? 1 : 0);
        if (!wanted_type.empty() && !sys::equal_ignoring_case(type, wanted_type)) return {};

        const std::string& control = words[1];
        size_t last = 1;  // a control in brackets takes several words
        while (control.starts_with('[') && last < words.size() && !words[last].ends_with(']')) ++last;
        if (last + 1 >= words.size()) return {};
        const std::string& target = words[last + 1];
        if (sys::equal_ignoring_case(control, "include") || sys::equal_ignoring_case(control, "substack")) {
            return read(beside(service, target), place, type);
        }
        lines.push_back({place, std::string(base_name(target))});
        return {};
    }
};

}  // namespace

std::vector<WordLine> word_lines(std::string_view text) {
    std::vector<WordLine> lines;
    for (unsigned number = 1; !text.empty(); ++number) {
        const std::string_view whole = text.substr(0, text.find('\n'));
        text.remove_prefix(std::min(whole.size() + 1, text.size()));
        std::string line(whole.substr(0, whole.find('#')));
        std::ranges::replace(line, '\t', ' ');
        const auto words = sys::split(line, ' ');
        if (!words.empty()) lines.push_back({number, {words.begin(), words.end()}});
    }
    return lines;
}

Result<std::vector<SpankLine>> read_plugstack(const std::string& path, const Files& files) {
    PlugstackReader reader{files};
    TRY(reader.read(path, {}));
    return std::move(reader.lines);
}

Result<std::vector<PamLine>> read_pam_service(const std::string& path, const Files& files) {
    PamReader reader{path, IncludeWalk(files)};
    TRY(reader.read(path, {}, {}));
    return std::move(reader.lines);
}

}  // namespace cleanstep::rules
