#include "tools/cleanstep/check/node_lines.h"

#include <span>

#include "common/rules/conf_text.h"

namespace cleanstep::rules {
namespace {

bool is_node(const Setting& setting) {
    return sys::equal_ignoring_case(setting.key, "NodeName");
}

bool is_default(const Setting& setting) {
    return is_node(setting) && sys::equal_ignoring_case(setting.value, "DEFAULT");
}

void add_attributes(Config& attributes, const Setting& node) {
    for (auto next = parse_assignment(node.text); next; next = parse_assignment(next->rest)) {
        attributes.settings.push_back({std::string(next->key), std::string(next->value), {}, {}});
    }
}

}  // namespace

std::optional<size_t> find_node_line(const Config& config,
                                     const std::function<bool(const std::string& hosts)>& is_wanted) {
    for (size_t index = 0; index < config.settings.size(); ++index) {
        const Setting& setting = config.settings[index];
        if (!is_node(setting) || is_default(setting)) continue;
        Config attributes;
        add_attributes(attributes, setting);
        const std::string hosts = attributes.get("NodeHostname").value;
        if (is_wanted(hosts.empty() ? setting.value : hosts)) return index;
    }
    return std::nullopt;
}

Topology stated_topology(const Config& config, size_t node_line) {
    Config attributes;
    for (const Setting& setting : std::span(config.settings).first(node_line)) {
        if (is_default(setting)) add_attributes(attributes, setting);
    }
    add_attributes(attributes, config.settings[node_line]);

    const auto count = [&](const char* key, unsigned otherwise = 0) {
        return attributes.number(key).value_or(otherwise);
    };
    const unsigned on_boards = count("Boards", 1) * count("SocketsPerBoard");
    return {
        .cpus = count("CPUs", count("Procs")),
        .sockets = on_boards != 0 ? on_boards : count("Sockets"),
        .cores_per_socket = count("CoresPerSocket"),
        .threads_per_core = count("ThreadsPerCore"),
    };
}

}  // namespace cleanstep::rules
