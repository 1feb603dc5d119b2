#include <unistd.h>

#include <array>
#include <climits>

#include "common/clients/hostlist.h"
#include "common/sys/disposable.h"
#include "tools/cleanstep/check/check.h"
#include "tools/cleanstep/check/node_lines.h"
#include "tools/cleanstep/diagnose/hardware.h"

namespace cleanstep::tool {
namespace {

constexpr auto patience = std::chrono::seconds(5);

struct Survey {
    size_t node_line;
    rules::Topology hardware;
};

std::optional<rules::Topology> read_hardware() {
    const Hardware hardware = load_hardware();
    if (!hardware) return std::nullopt;
    const auto count = [&](hwloc_obj_type_t type) {
        return static_cast<unsigned>(std::max(hwloc_get_nbobjs_by_type(hardware.get(), type), 0));
    };
    const unsigned cpus = count(HWLOC_OBJ_PU);
    const unsigned cores = count(HWLOC_OBJ_CORE);
    const unsigned sockets = count(HWLOC_OBJ_PACKAGE);
    if (cpus == 0) return std::nullopt;
    const bool is_uniform = cores != 0 && sockets != 0 && cpus % cores == 0 && cores % sockets == 0;
    return is_uniform ? rules::Topology{cpus, sockets, cores / sockets, cpus / cores} : rules::Topology{cpus};
}

// By name alone: resolving the hosts of slurm.conf would send queries about them.
std::optional<Survey> survey(const rules::Config& config) {
    std::array<char, HOST_NAME_MAX + 1> buffer{};
    gethostname(buffer.data(), buffer.size() - 1);
    const std::string full = buffer.data();
    const std::string host = full.substr(0, full.find('.'));
    const auto line = rules::find_node_line(config, [&](const std::string& hosts) {
        const auto has = [&](const std::string& name) {
            return slurm::hostlist_has(hosts, name).value_or(false);
        };
        return has(host) || (full != host && has(full));
    });
    const auto hardware = line ? read_hardware() : std::nullopt;
    if (!hardware) return std::nullopt;
    return Survey{*line, *hardware};
}

}  // namespace

// Apart from us, because libslurm can exit on a list of hosts.
void add_node(rules::Facts& facts) {
    const auto found =
        sys::ask_disposable([&] { return survey(facts.slurm); }, patience).value_or(std::nullopt);
    if (!found) return;
    facts.node = {facts.slurm.settings[found->node_line],
                  rules::stated_topology(facts.slurm, found->node_line), found->hardware};
}

}  // namespace cleanstep::tool
