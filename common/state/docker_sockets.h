#pragma once

#include <string>
#include <string_view>

#include "common/sys/fd.h"

// Where dockerd and the relays listen.
namespace cleanstep::docker {

inline constexpr const char* daemon_socket = "/var/run/docker.sock";
// In /dev, which runtimes such as Apptainer show to their containers, where they hide /run.
inline constexpr std::string_view relay_prefix = "/dev/cleanstep/docker-";

inline constexpr const char* host_variable = "DOCKER_HOST";
// What DOCKER_HOST was before it named a relay, if it was set.
inline constexpr const char* replaced_host_variable = "CLEANSTEP_DOCKER_HOST";
inline constexpr std::string_view host_scheme = "unix://";

// Whether a value of DOCKER_HOST is of our making.
inline bool names_relay(std::string_view host) {
    return host.starts_with(host_scheme) && host.substr(host_scheme.size()).starts_with(relay_prefix);
}

// `step` is "JOB.STEP".
std::string relay_socket(std::string_view step, std::string_view node);

// Only the user, and root, can connect.
Result<sys::Fd> listen_for(uid_t user, const std::string& path);

// With every link to it.
void remove_relay_socket(const std::string& path);

// With SOCK_NONBLOCK it fails, rather than waits, if dockerd's queue is full.
Result<sys::Fd> connect_to_daemon(int flags);

}  // namespace cleanstep::docker
