#include "tools/cleanstep/node.h"

#include <unistd.h>

#include <algorithm>
#include <array>
#include <climits>
#include <cstdlib>

#include "common/clients/private_client.h"
#include "common/slurm/dialect.h"
#include "common/sys/disposable.h"
#include "common/sys/file.h"

namespace cleanstep::tool {
namespace {

constexpr auto patience = std::chrono::seconds(20);

struct Configured {
    std::string state_path;
    std::optional<bool> has_our_tracker;
};

// The first that exists, or else the likeliest. `slurmd -Z` takes the host's whole name, and `slurmd -N`
// gives its own to health checks and scripts.
std::string find_state_folder(const Options& options) {
    std::vector<std::string> names{options.node};
    if (options.node.empty()) {
        std::array<char, HOST_NAME_MAX + 1> host{};
        gethostname(host.data(), host.size() - 1);
        names = {cs_client_node_name(), host.data()};
        if (const char* const given = getenv("SLURMD_NODENAME")) names.insert(names.begin(), given);
    }
    const auto folder_of = [](const std::string& name) {
        return state::Directory::path_for(cs_client_spool_directory(name.c_str()), name);
    };
    const auto found = std::ranges::find_if(
        names, [&](const auto& name) { return access(folder_of(name).c_str(), F_OK) == 0; });
    return folder_of(found != names.end() ? *found : names.front());
}

Result<> read_configured(const Options& options, const sys::Send& send) {
    dup2(STDOUT_FILENO, STDERR_FILENO);
    // Slurm would wait a minute for a missing file to appear.
    const char* const file = options.slurm_conf.empty() ? getenv("SLURM_CONF") : options.slurm_conf.c_str();
    if (file != nullptr && access(file, R_OK) != 0) return fail_errno("{}", file);
    cs_client_read_config(file);
    send(find_state_folder(options));
    send(cs_client_proctrack_type());
    return {};
}

// Slurm's parser exits on a bad file, and the file may lie on the very mount that is dead.
Result<Configured> find_configured(const Options& options) {
    if (!options.state_directory.empty()) return Configured{options.state_directory, std::nullopt};
    const sys::Answer answer =
        TRY(sys::run_disposable(std::bind_front(read_configured, options), sys::from_now(patience)));
    if (!answer.failure) return Configured{answer.parts[0], slurm::is_our_tracker(answer.parts[1])};
    const auto complaints = sys::split(answer.printed, '\n');
    std::string why = sys::printable(answer.failure->message);
    if (answer.has_failed_with(ETIMEDOUT)) why = sys::format("no answer in {} s", patience.count());
    if (answer.has_failed_with(ECHILD))
        why = complaints.empty() ? "Slurm gave no cause" : sys::printable(complaints.front());
    return fail(EINVAL, "cannot read slurm.conf ({}); --state-dir works without it", why);
}

}  // namespace

Result<Node> open_node(const Options& options) {
    auto [path, has_our_tracker] = TRY(find_configured(options));
    while (path.size() > 1 && path.ends_with('/')) path.pop_back();
    const std::string name = options.node.empty() ? path.substr(path.rfind('/') + 1) : options.node;

    auto state = state::Directory::open(path);
    if (state) return Node{name, std::move(*state), has_our_tracker};
    if (state.error().code == EACCES) {
        return fail(EACCES,
                    "only root can read {}: run this as root, or see what `cleanstep nodes` shows to anyone",
                    sys::printable(path));
    }
    if (state.error().code == ENOENT) {
        return fail(ENOENT,
                    "{} does not exist: slurmd has not run here with proctrack/lockedcgroup or task/reaper, "
                    "or the node is not {} (see --node)",
                    sys::printable(path), sys::printable(name));
    }
    return Failure(state.error());
}

}  // namespace cleanstep::tool
