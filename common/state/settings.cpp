#include "common/state/settings.h"

#include <sys/stat.h>

#include <algorithm>
#include <array>

#include "common/state/site_check.h"
#include "common/sys/file.h"
#include "common/sys/text.h"

namespace cleanstep::state {
namespace {

constexpr size_t largest_file = 65536;
constexpr size_t longest_quote = 80;
constexpr std::string_view blanks = " \t";

template <typename Subject, typename Visit>
void for_each_key(Subject& settings, Visit visit) {
    visit("ScriptIdleGrace", settings.script_idle_grace);
    visit("DaemonGrace", settings.daemon_grace);
    visit("AutoResume", settings.auto_resume);
    visit("MaxResumesPerDay", settings.max_resumes_per_day);
    visit("ResumeCheck", settings.resume_check);
    visit("IgnoreRules", settings.ignore_rules);
    visit("RebootAfter", settings.reboot_after);
    visit("Containers", settings.containers);
    visit("TellUser", settings.tell_user);
}

std::string quote(std::string_view text) {
    return sys::format("\"{}{}\"", sys::printable(text.substr(0, longest_quote)),
                       text.size() > longest_quote ? "..." : "");
}

// Each type of value has a reader, whose error says what it expects, and a writer.
Result<> read_value(std::string_view text, uint32_t& count) {
    const auto number = sys::parse_number<uint32_t>(text);
    if (!number) return fail(EINVAL, "a whole number from 0 to {}", UINT32_MAX);
    count = *number;
    return {};
}

Result<> read_value(std::string_view text, std::chrono::seconds& grace) {
    const auto number = sys::parse_number<uint32_t>(text);
    if (!number) return fail(EINVAL, "a whole number of seconds, or 0 to wait for ever");
    grace = std::chrono::seconds(*number);
    return {};
}

Result<> read_value(std::string_view text, bool& enabled) {
    const auto is_text = [&](std::string_view word) { return sys::equal_ignoring_case(word, text); };
    const bool yes = std::ranges::any_of(std::array{"yes", "true", "on", "1"}, is_text);
    if (!yes && std::ranges::none_of(std::array{"no", "false", "off", "0"}, is_text)) {
        return fail(EINVAL, "yes or no");
    }
    enabled = yes;
    return {};
}

Result<> read_value(std::string_view text, std::string& command) {
    if (!text.empty()) TRY(split_command(std::string(text)));
    command = text;
    return {};
}

// Adds to the list, so that a long one can take several lines.
Result<> read_value(std::string_view text, std::vector<std::string>& list) {
    std::string words = sys::lower_case(std::string(text));
    for (const char blank : blanks) std::ranges::replace(words, blank, ',');
    for (const std::string_view word : sys::split(words, ',')) list.emplace_back(word);
    return {};
}

std::string write_value(uint32_t count) {
    return std::to_string(count);
}

std::string write_value(std::chrono::seconds grace) {
    return std::to_string(grace.count());
}

std::string write_value(bool enabled) {
    return enabled ? "yes" : "no";
}

std::string write_value(const std::string& program) {
    return program;
}

std::string write_value(const std::vector<std::string>& list) {
    std::string text;
    for (const std::string& word : list) text += (text.empty() ? "" : ",") + word;
    return text;
}

template <typename Value>
Result<> assign(std::string_view key, Setting<Value>& setting, std::string_view text,
                const SettingSource& source) {
    Value value = setting.value;
    if (const auto read = read_value(text, value); !read) {
        return fail(EINVAL, "{} must be {}, not {}", key, read.error().message, quote(text));
    }
    constexpr bool accumulates = std::is_same_v<Value, std::vector<std::string>>;
    if (!accumulates && !setting.source.is_default() && value != setting.value) {
        return fail(EINVAL, "{} has another value on line {}; keep one", key, setting.source.line);
    }
    setting = {std::move(value), source};
    return {};
}

Result<> apply_pair(Settings& settings, std::string_view pair, const SettingSource& source) {
    const size_t equals = pair.find('=');
    if (equals == std::string_view::npos) return fail(EINVAL, "expected Key=Value, not {}", quote(pair));
    const std::string_view typed = sys::trim(pair.substr(0, equals));
    std::string_view text = sys::trim(pair.substr(equals + 1));
    if (text.size() >= 2 && text.front() == '"' && text.back() == '"') text = text.substr(1, text.size() - 2);

    std::vector<std::string_view> keys;
    std::optional<Result<>> outcome;
    for_each_key(settings, [&](std::string_view key, auto& setting) {
        keys.push_back(key);
        if (sys::equal_ignoring_case(key, typed)) outcome = assign(key, setting, text, source);
    });
    if (outcome) return *std::move(outcome);
    return fail(EINVAL, "unknown key {}; the nearest is {}", quote(typed), sys::nearest_word(typed, keys));
}

// As in slurm.conf, a line may hold several pairs: a blank, a word and "=" begin the next, unless in quotes.
size_t first_pair_length(std::string_view line) {
    const size_t first = line.find('=');
    const size_t value = first == std::string_view::npos ? first : line.find_first_not_of(blanks, first + 1);
    if (value == std::string_view::npos) return line.size();
    const size_t second = line.find('=', line[value] == '"' ? line.find('"', value + 1) : value);
    if (second == std::string_view::npos) return line.size();
    const size_t blank = line.find_last_of(blanks, line.find_last_not_of(blanks, second - 1));
    return blank != std::string_view::npos && blank > first ? blank : line.size();
}

Result<std::string> read_trusted(const std::string& path) {
    const sys::Fd file = TRY(sys::open_at(AT_FDCWD, path, O_RDONLY | O_NONBLOCK | O_NOCTTY));
    struct stat status {};
    if (fstat(file.get(), &status) != 0) return fail_errno("cannot examine it");
    if (!S_ISREG(status.st_mode)) return fail(EINVAL, "not a regular file");
    if (!TRY(sys::is_trustworthy(file.get()))) {
        return fail(EPERM, "refused, because others than root can write it; chown root and chmod go-w");
    }
    return sys::read_all(file.get(), largest_file);
}

}  // namespace

std::string SettingSource::describe() const {
    if (is_default()) return "default";
    return line == 0 ? sys::printable(file) : sys::format("{}:{}", sys::printable(file), line);
}

std::string SettingProblem::describe() const {
    return sys::format("{}: {}", source.describe(), message);
}

std::vector<SettingText> list_settings(const Settings& settings) {
    std::vector<SettingText> list;
    for_each_key(settings, [&](std::string_view key, const auto& setting) {
        list.push_back({key, write_value(setting.value), setting.source});
    });
    return list;
}

Settings parse_settings(std::string_view text, const std::string& file) {
    Settings settings;
    if (text.find('\0') != std::string_view::npos) {
        settings.problems.push_back({{file}, "not plain text; save it as UTF-8"});
        return settings;
    }
    constexpr std::string_view byte_order_mark = "\xEF\xBB\xBF";
    if (text.starts_with(byte_order_mark)) text.remove_prefix(byte_order_mark.size());

    for (SettingSource source{file, 1}; !text.empty(); ++source.line) {
        const std::string_view whole = text.substr(0, text.find_first_of("\r\n"));
        text.remove_prefix(whole.size());
        text.remove_prefix(text.starts_with("\r\n") ? 2 : std::min<size_t>(1, text.size()));

        for (std::string_view line = sys::trim(whole.substr(0, whole.find('#'))); !line.empty();) {
            const size_t length = first_pair_length(line);
            if (const auto applied = apply_pair(settings, line.substr(0, length), source); !applied) {
                settings.problems.push_back({source, applied.error().message});
            }
            line = sys::trim(line.substr(length));
        }
    }
    return settings;
}

Settings load_settings(const std::string& path) {
    // A dangling link is not the same as no file.
    if (struct stat status{}; lstat(path.c_str(), &status) != 0 && errno == ENOENT) return {};
    const auto text = read_trusted(path);
    if (text) return parse_settings(*text, path);
    Settings settings;
    settings.problems.push_back({{path}, text.error().message});
    return settings;
}

}  // namespace cleanstep::state
