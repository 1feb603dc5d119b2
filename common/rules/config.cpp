#include "common/rules/config.h"

#include <algorithm>
#include <array>
#include <climits>

#include "common/rules/conf_text.h"

namespace cleanstep::rules {
namespace {

auto has_key(std::string_view key) {
    return [key](const Setting& setting) { return sys::equal_ignoring_case(setting.key, key); };
}

bool holds(const auto& words, std::string_view wanted) {
    return std::ranges::any_of(words, [&](auto word) { return sys::equal_ignoring_case(word, wanted); });
}

struct Reader {
    const std::string& slurm_conf;
    const slurm::Dialect& dialect;
    IncludeWalk walk;
    Config config;
    std::string cluster_name{};

    Result<> read(const std::string& path, const Place& from, IncludeWalk::IfMissing if_missing) {
        return walk.enter(path, from, if_missing, [&](std::string_view text) -> Result<> {
            for (const Line& line : logical_lines(text)) TRY(add(line.text, {path, line.number}));
            return {};
        });
    }

    Result<> add(const std::string& line, Place place) {
        if (const auto name = parse_include(line)) {
            return read(TRY(resolve(std::string(*name), place)), place, IncludeWalk::IfMissing::fail);
        }
        const Assignment first = parse_assignment(line).value_or(Assignment{});
        if (sys::equal_ignoring_case(first.key, "ClusterName"))
            cluster_name = sys::lower_case(std::string(first.value));
        config.settings.push_back({std::string(first.key), std::string(first.value), std::move(place), line});
        return {};
    }

    [[nodiscard]] Result<std::string> resolve(std::string name, const Place& place) const {
        if (name.empty() || name.find_first_of("* \t") != std::string::npos) {
            return fail(EINVAL, R"({}: Slurm includes one file, with no pattern or space, not "{}")",
                        place.describe(), sys::printable(name));
        }
        for (size_t at = 0; (at = name.find("%c", at)) != std::string::npos; at += cluster_name.size()) {
            if (cluster_name.empty()) return fail(EINVAL, "{}: %c needs ClusterName above", place.describe());
            if (name.size() > PATH_MAX) return fail(ENAMETOOLONG, "{}: name too long", place.describe());
            name.replace(at, 2, cluster_name);
        }
        return beside(dialect.includes_beside_slurm_conf ? slurm_conf : place.file, name);
    }
};

// Slurm puts its folder before a relative script, so the written value may be only the end of its own.
Setting find_origin(const Config& config, const slurm::Value& in_force) {
    Setting origin = config.get(in_force.key);
    if (in_force.value.ends_with(origin.value)) return origin;
    for (Setting& written : config.all(in_force.key)) {
        if (in_force.value.ends_with(written.value)) return std::move(written);
    }
    return origin;
}

}  // namespace

std::vector<Setting> Config::all(std::string_view key) const {
    std::vector<Setting> found;
    std::ranges::copy_if(settings, std::back_inserter(found), has_key(key));
    return found;
}

Setting Config::get(std::string_view key) const {
    const auto last = std::find_if(settings.rbegin(), settings.rend(), has_key(key));
    return last != settings.rend() ? *last : Setting{std::string(key), {}, {path}, {}};
}

bool Config::is_enabled(std::string_view key) const {
    return holds(std::array{"yes", "up", "true", "1"}, get(key).value);
}

std::optional<unsigned> Config::number(std::string_view key) const {
    return sys::parse_number<unsigned>(get(key).value);
}

bool Config::lists(std::string_view key, std::string_view item) const {
    const Setting setting = get(key);
    return holds(sys::split(setting.value, ','), item);
}

void Config::adopt(const std::vector<slurm::Value>& in_force) {
    std::vector<Setting> adopted;
    for (const slurm::Value& each : in_force) {
        adopted.push_back(find_origin(*this, each));
        adopted.back().value = each.value;
    }
    for (const slurm::Value& each : in_force) std::erase_if(settings, has_key(each.key));
    std::ranges::move(adopted, std::back_inserter(settings));
}

Result<Config> read_config(const std::string& path, IncludeWalk::IfMissing if_missing,
                           const std::string& slurm_conf, const slurm::Dialect& dialect, const Files& files) {
    Reader reader{slurm_conf, dialect, IncludeWalk(files), {path, {}}};
    TRY(reader.read(path, {}, if_missing));
    return std::move(reader.config);
}

}  // namespace cleanstep::rules
