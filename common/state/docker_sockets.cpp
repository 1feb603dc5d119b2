#include "common/state/docker_sockets.h"

#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/un.h>
#include <unistd.h>

#include "common/sys/file.h"

namespace cleanstep::docker {
namespace {

constexpr const char* relay_folder = "/dev/cleanstep";

Result<sockaddr_un> address_of(std::string_view path) {
    sockaddr_un address{.sun_family = AF_UNIX, .sun_path = {}};
    if (path.size() >= sizeof address.sun_path)
        return fail(ENAMETOOLONG, "{} is too long for a socket", sys::printable(path));
    path.copy(address.sun_path, path.size());
    return address;
}

}  // namespace

std::string relay_socket(std::string_view step, std::string_view node) {
    return sys::format("{}{}-{}.sock", relay_prefix, step, node);
}

Result<sys::Fd> listen_for(uid_t user, const std::string& path) {
    constexpr mode_t open_to_all = 0755;
    if (mkdir(relay_folder, open_to_all) == 0) chmod(relay_folder, open_to_all);
    const sockaddr_un address = TRY(address_of(path));
    sys::Fd listener(socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0));
    unlink(path.c_str());
    // Nobody can connect before the last of these.
    if (!listener || bind(listener.get(), reinterpret_cast<const sockaddr*>(&address), sizeof address) != 0 ||
        chmod(path.c_str(), S_IRUSR | S_IWUSR) != 0 || chown(path.c_str(), user, 0) != 0 ||
        listen(listener.get(), SOMAXCONN) != 0) {
        return fail_errno("cannot listen on {}", sys::printable(path));
    }
    return listener;
}

void remove_relay_socket(const std::string& path) {
    if (unlink(path.c_str()) != 0) return;
    for (const std::string& name :
         sys::list_directory(AT_FDCWD, relay_folder).value_or(std::vector<std::string>{})) {
        const std::string link = sys::format("{}/{}", relay_folder, name);
        if (sys::read_link(AT_FDCWD, link).value_or("") == path) unlink(link.c_str());
    }
}

Result<sys::Fd> connect_to_daemon(int flags) {
    const sockaddr_un address = TRY(address_of(daemon_socket));
    sys::Fd daemon(socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC | flags, 0));
    if (!daemon || connect(daemon.get(), reinterpret_cast<const sockaddr*>(&address), sizeof address) != 0)
        return fail_errno("cannot connect to {}", daemon_socket);
    return daemon;
}

}  // namespace cleanstep::docker
