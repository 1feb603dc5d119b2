#include "tools/relay/contexts.h"

#include <fcntl.h>
#include <sys/socket.h>

#include <map>

#include "common/clients/docker.h"
#include "common/state/docker_sockets.h"
#include "common/sys/file.h"
#include "common/sys/proc.h"
#include "common/sys/program.h"

namespace cleanstep::relay {

std::optional<Context> find_chosen_context(int client) {
    ucred peer{};
    socklen_t size = sizeof peer;
    // The command and its plugins know contexts. The client libraries do not.
    if (getsockopt(client, SOL_SOCKET, SO_PEERCRED, &peer, &size) != 0 ||
        !sys::read_name(peer.pid).value_or("").starts_with("docker"))
        return std::nullopt;

    const std::string text = sys::read_proc_file(peer.pid, "environ").value_or("");
    std::map<std::string_view, std::string> variables;
    for (const std::string_view pair : sys::split(text, '\0'))
        variables.emplace(pair.substr(0, pair.find('=')), pair.substr(pair.find('=') + 1));
    const auto value_of = [&](std::string_view name) {
        return variables.contains(name) ? variables[name] : "";
    };
    if (!docker::names_relay(value_of(docker::host_variable)) ||
        !value_of(docker::replaced_host_variable).empty())
        return std::nullopt;

    std::string folder = value_of("DOCKER_CONFIG");
    if (folder.empty()) folder = value_of("HOME") + "/.docker";
    if (!folder.starts_with('/')) folder = sys::format("/proc/{}/cwd/{}", peer.pid, folder);
    std::string name = value_of("DOCKER_CONTEXT");
    if (name.empty())
        name = docker::current_context(sys::read_file(AT_FDCWD, folder + "/config.json").value_or(""));
    if (name.empty() || name == "default") return std::nullopt;

    variables.erase(docker::host_variable);
    variables["DOCKER_CONFIG"] = folder;
    Context context{name, {}};
    for (const auto& [key, value] : variables)
        context.environment.push_back(sys::format("{}={}", key, value));
    return context;
}

Result<> hand_to_context(int client, Context context) {
    sys::Pipe errors = TRY(sys::make_pipe());
    const sys::Program command("/usr/bin/env", {"env", "docker", "system", "dial-stdio"},
                               std::move(context.environment), {client, client, errors.write_end.get()});
    const pid_t pid = TRY(command.start_as_group_leader());
    errors.write_end = sys::Fd();
    const std::string said = sys::read_all(errors.read_end.get()).value_or("");
    if (TRY(sys::reap(pid)) == 0) return {};
    return fail(ECONNREFUSED, "cannot reach the context {}: {}", sys::printable(context.name),
                sys::printable(sys::last_line(said)));
}

}  // namespace cleanstep::relay
