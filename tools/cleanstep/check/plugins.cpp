#include <algorithm>

#include "common/rules/rules.h"
#include "common/sys/disposable.h"
#include "common/sys/file.h"
#include "tools/cleanstep/check/check.h"
#include "tools/cleanstep/check/plugin_version.h"

namespace cleanstep::tool {
namespace {

constexpr auto patience = std::chrono::seconds(3);

// Every build of Slurm has this plugin, and it was built with slurmd.
constexpr const char* yardstick = "proctrack_pgid.so";

// Slurm ignores the last part of a SPANK plugin's release.
constexpr uint32_t whole_release = 0xffffff;
constexpr uint32_t series_only = 0xffff00;

std::string describe_release(uint32_t version) {
    return sys::format("{}.{:02}.{}", version >> 16, (version >> 8) & 0xff, version & 0xff);
}

class Finder {
public:
    explicit Finder(rules::Facts& facts) : facts_(facts), folders_(facts.slurm.get("PluginDir").value) {
        if (folders_.empty()) folders_ = SLURM_PLUGINDIR;
        const auto versions = versions_of(yardstick);
        if (versions && !versions->empty()) installed_ = versions->back();
        facts_.installed_release = describe_release(installed_);
    }

    void add(const rules::Setting& setting, const std::string& name, uint32_t mask) {
        const auto versions = versions_of(name);
        if (!versions) return;
        const auto loads = [&](uint32_t version) {
            return version == 0 || installed_ == 0 || (version & mask) == (installed_ & mask);
        };
        rules::PluginFile plugin{setting, name, !versions->empty()};
        if (plugin.found && std::ranges::none_of(*versions, loads)) {
            plugin.built_for = describe_release(versions->front());
        }
        facts_.plugins.push_back(std::move(plugin));
    }

    void add_type(const rules::Setting& setting, std::string type) {
        if (type.empty() || type.ends_with("none") || sys::lower_case(type) != type) return;
        std::ranges::replace(type, '/', '_');
        add(setting, type + ".so", whole_release);
    }

private:
    // One for each folder that has the file; 0 where it does not say. Nothing if a mount hangs.
    [[nodiscard]] std::optional<std::vector<uint32_t>> versions_of(const std::string& name) const {
        const auto work = [&](const sys::Send& send) {
            for (const std::string_view folder : sys::split(folders_, ':')) {
                const auto elf = sys::read_file(AT_FDCWD, rules::beside(std::string(folder) + '/', name));
                if (!elf && elf.error().is_gone()) continue;
                const uint32_t version = elf ? rules::parse_plugin_version(*elf).value_or(0) : 0;
                send(sys::to_part(version));
            }
            return Result<>{};
        };
        const auto answer = sys::run_disposable(work, sys::from_now(patience));
        if (!answer || answer->failure) return std::nullopt;
        std::vector<uint32_t> versions;
        std::ranges::transform(answer->parts, std::back_inserter(versions), sys::from_part<uint32_t>);
        return versions;
    }

    rules::Facts& facts_;
    std::string folders_;
    uint32_t installed_ = 0;
};

}  // namespace

void add_plugin_files(rules::Facts& facts) {
    Finder finder(facts);
    const rules::Setting tracker = facts.slurm.get("ProctrackType");
    finder.add_type(tracker, tracker.value);

    const rules::Setting tasks = facts.slurm.get("TaskPlugin");
    for (const std::string_view type : sys::split(tasks.value, ',')) {
        finder.add_type(tasks, sys::format("{}{}", type.starts_with("task/") ? "" : "task/", type));
    }

    // Slurm also finds a plugin among the system's libraries, where we do not look, and never install.
    for (const rules::SpankLine& line : facts.plugstack) {
        if (line.keyword != "required" || line.plugin.ends_with('\r')) continue;
        if (!line.plugin.starts_with('/') && !sys::equal_ignoring_case(line.plugin, rules::guard_file))
            continue;
        finder.add({{}, {}, line.place, "required " + line.plugin}, line.plugin, series_only);
    }
}

}  // namespace cleanstep::tool
