#include "tools/relay/contexts.h"

#include <fcntl.h>
#include <sys/socket.h>
#include <sys/stat.h>

#include "common/clients/docker.h"
#include "common/state/docker_sockets.h"
#include "common/sys/file.h"
#include "common/sys/proc.h"
#include "common/sys/program.h"

namespace cleanstep::relay {
namespace {

Result<> restore_address(const std::string& path) {
    const std::string stored = TRY(sys::read_file(AT_FDCWD, path));
    const std::string relay = sys::format("\"{}{}", docker::host_scheme, docker::relay_prefix);
    std::string text = stored;
    for (size_t at = text.find(relay); at != std::string::npos; at = text.find(relay, at + 1))
        text.replace(at, text.find('"', at + 1) - at,
                     sys::format("\"{}{}", docker::host_scheme, docker::daemon_socket));
    struct stat status {};
    if (text == stored || stat(path.c_str(), &status) != 0) return {};
    return sys::replace_file(AT_FDCWD, path, text, status.st_mode & ACCESSPERMS);
}

}  // namespace

std::optional<DockerCommand> DockerCommand::behind(int client) {
    ucred peer{};
    socklen_t size = sizeof peer;
    if (getsockopt(client, SOL_SOCKET, SO_PEERCRED, &peer, &size) != 0 ||
        !sys::read_name(peer.pid).value_or("").starts_with("docker"))
        return std::nullopt;

    DockerCommand command;
    const std::string text = sys::read_proc_file(peer.pid, "environ").value_or("");
    for (const std::string_view pair : sys::split(text, '\0'))
        command.variables_.emplace(pair.substr(0, pair.find('=')), pair.substr(pair.find('=') + 1));
    std::string folder = command.value_of("DOCKER_CONFIG");
    if (folder.empty()) folder = command.value_of("HOME") + "/.docker";
    const std::string start = sys::read_link(AT_FDCWD, sys::format("/proc/{}/cwd", peer.pid)).value_or("");
    command.folder_ = folder.starts_with('/') ? folder : sys::format("{}/{}", start, folder);
    return command;
}

std::string DockerCommand::value_of(const std::string& variable) const {
    const auto found = variables_.find(variable);
    return found != variables_.end() ? found->second : "";
}

std::string DockerCommand::chosen_context() const {
    if (!docker::names_relay(value_of(docker::host_variable)) ||
        !value_of(docker::replaced_host_variable).empty())
        return "";
    std::string name = value_of("DOCKER_CONTEXT");
    if (name.empty())
        name = docker::current_context(sys::read_file(AT_FDCWD, folder_ + "/config.json").value_or(""));
    return name == "default" ? "" : name;
}

Result<> DockerCommand::hand_to_context(int client) const {
    std::vector<std::string> environment;
    for (const auto& [name, value] : variables_) {
        if (name != docker::host_variable) environment.push_back(sys::format("{}={}", name, value));
    }
    sys::Pipe errors = TRY(sys::make_pipe());
    const sys::Program command("/usr/bin/env",
                               {"env", "DOCKER_CONFIG=" + folder_, "docker", "system", "dial-stdio"},
                               std::move(environment), {client, client, errors.write_end.get()});
    const pid_t pid = TRY(command.start_as_group_leader());
    errors.write_end = sys::Fd();
    const std::string said = sys::read_all(errors.read_end.get()).value_or("");
    if (TRY(sys::reap(pid)) == 0) return {};
    return fail(ECONNREFUSED, "cannot reach the context {}: {}", sys::printable(chosen_context()),
                sys::printable(sys::last_line(said)));
}

void DockerCommand::restore_stored_addresses() const {
    for (const auto& [below, file] :
         {std::pair("contexts/meta", "/meta.json"), std::pair("buildx/instances", "")}) {
        const std::string folder = sys::format("{}/{}", folder_, below);
        for (const std::string& name :
             sys::list_directory(AT_FDCWD, folder).value_or(std::vector<std::string>{})) {
            // Another connection may be doing the same.
            if (!sys::is_unfinished(name))
                std::ignore = restore_address(sys::format("{}/{}{}", folder, name, file));
        }
    }
}

}  // namespace cleanstep::relay
