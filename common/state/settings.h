#pragma once

#include <chrono>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

// cleanstep.conf, the one settings file of all plugins and of the command.
namespace cleanstep::state {

// Never Slurm's conf-cache: configless Slurm does not deliver this file.
inline constexpr const char* settings_path = SLURM_CONFDIR "/cleanstep.conf";

struct SettingSource {
    std::string file;   // empty for a default
    unsigned line = 0;  // 0 for the file as a whole

    [[nodiscard]] bool is_default() const { return file.empty(); }

    // "default", "FILE" or "FILE:LINE".
    [[nodiscard]] std::string describe() const;
};

template <typename Value>
struct Setting {
    Value value;
    SettingSource source{};
};

struct SettingProblem {
    SettingSource source;
    std::string message;  // printable

    // "FILE:LINE: message".
    [[nodiscard]] std::string describe() const;
};

struct Settings {
    // A grace of zero lasts for ever.
    Setting<std::chrono::seconds> script_idle_grace{std::chrono::seconds(300)};
    Setting<std::chrono::seconds> daemon_grace{std::chrono::seconds(10)};
    Setting<bool> auto_resume{true};
    Setting<uint32_t> max_resumes_per_day{3};
    Setting<std::string> resume_check{};           // a program with its arguments; may be empty
    Setting<std::chrono::seconds> reboot_after{};  // zero is never
    Setting<bool> containers{true};
    Setting<bool> tell_user{false};
    Setting<std::vector<std::string>> ignore_rules{};  // in lower case; not checked against the rules

    // What could not be read keeps its default, which may be the opposite of what the admin meant. So
    // while there are problems, take no step that cannot be undone on the strength of a default.
    std::vector<SettingProblem> problems;
};

struct SettingText {
    std::string_view key;
    std::string value;  // as it would be written in the file
    SettingSource source;
};

// Every key, for display.
std::vector<SettingText> list_settings(const Settings& settings);

Settings parse_settings(std::string_view text, const std::string& file);

// With no file, the defaults. A file that is unreadable, or that others than root can write, is one
// problem and none of it is used.
Settings load_settings(const std::string& path = settings_path);

}  // namespace cleanstep::state
