#include "tools/cleanstep/check/check.h"

#include <unistd.h>

#include <cstdlib>

#include "common/rules/gather.h"
#include "common/slurm/in_force.h"
#include "common/sys/fd.h"
#include "config.h"
#include "tools/cleanstep/bounded.h"

#ifdef WITH_LIBCGROUP
#include <libcgroup.h>

#include <memory>
#endif

namespace cleanstep::tool {
namespace {

// For advice only: libcgroup gives up if any cgroup mount is hidden below another, as is common in a
// container.
std::optional<std::string> find_freezer_mount() {
#ifdef WITH_LIBCGROUP
    char* found = nullptr;
    if (cgroup_init() == 0 && cgroup_get_subsys_mount_point("freezer", &found) == 0) {
        return std::unique_ptr<char, decltype(&std::free)>(found, std::free).get();
    }
#endif
    return std::nullopt;
}

// Where Slurm looks, short of asking a server.
std::string find_slurm_conf() {
    if (const char* named = std::getenv("SLURM_CONF")) return named;
    constexpr const char* usual = SLURM_CONFDIR "/slurm.conf";
    constexpr const char* configless = "/run/slurm/conf/slurm.conf";
    return access(usual, F_OK) != 0 && access(configless, F_OK) == 0 ? configless : usual;
}

// That we may not read it says nothing of slurmd, so it is no ground for a refusal.
Result<state::Settings> installed_settings() {
    const auto file = sys::open_at(AT_FDCWD, state::settings_path, O_RDONLY | O_NONBLOCK);
    if (!file && file.error().code == EACCES) return Failure(file.error());
    return state::load_settings();
}

// A cleanstep.conf beside a slurm.conf that was named is on its way to the nodes, so its owner and
// mode do not matter yet.
Result<state::Settings> find_settings(const Options& options, const rules::Files& files) {
    if (options.slurm_conf.empty()) return installed_settings();
    const std::string path = rules::beside(options.slurm_conf, "cleanstep.conf");
    const auto file = files.read(path);
    if (!file && file.error().code != ENOENT) return Failure(file.error());
    if (!options.no_local) {
        const auto installed = files.read(state::settings_path);
        if (!file || (installed && installed->identity == file->identity)) return installed_settings();
    }
    return file ? state::parse_settings(file->text, path) : state::Settings{};
}

// A verdict on part of the files would mislead.
Result<> require_all_read(const rules::Facts& facts) {
    if (facts.unread.empty()) return {};
    return Failure(facts.unread.front());
}

Result<rules::Facts> gather(const Options& options) {
    const rules::Files files = rules::files_on_disk();
    const std::string path = options.slurm_conf.empty() ? find_slurm_conf() : options.slurm_conf;
    rules::Facts facts = rules::read_slurm_files(path, slurm::dialect(), files);
    TRY(require_all_read(facts));
    TRY(ask_slurm(facts, !options.no_local));
    facts.settings = TRY(find_settings(options, files));
    rules::add_plugstack(facts, files);
    if (!options.no_local) {
        rules::add_machine(facts, files);
        facts.machine->freezer_mount = find_freezer_mount();
        add_plugin_files(facts);
        add_node(facts);
    }
    TRY(require_all_read(facts));
    return facts;
}

Result<int> check(const Options& options, Terminal terminal) {
    const rules::Facts facts = TRY(gather(options));
    const std::vector<rules::Finding> findings = rules::judge(facts);
    TRY(options.json ? print_findings_as_json(findings, facts) : print_findings(findings, facts, terminal));
    const bool fails = rules::count_in_force(findings, rules::Level::refuse) > 0 ||
                       (options.strict && rules::count_in_force(findings, rules::Level::warn) > 0);
    return fails ? 1 : 0;
}

}  // namespace

Result<int> run_check(const Options& options) {
    return run_bounded(check, options);
}

}  // namespace cleanstep::tool
