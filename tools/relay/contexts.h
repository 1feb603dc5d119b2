#pragma once

#include <map>
#include <optional>
#include <string>

#include "common/sys/result.h"

// The Docker command lets DOCKER_HOST override the context that its user has chosen, and copies it into the
// contexts and builders that it makes. The relay makes up for both.
namespace cleanstep::relay {

// The Docker command, or one of its plugins, that has called the relay.
class DockerCommand {
public:
    // Nothing for a client library, which knows no contexts.
    static std::optional<DockerCommand> behind(int client);

    // Hostile text. Empty if it would have called this node's dockerd.
    [[nodiscard]] std::string chosen_context() const;

    // Has the Docker command connect the client there. Returns when the connection has ended.
    Result<> hand_to_context(int client) const;

    // In its user's contexts and builders, puts dockerd's address in place of a relay's, which ends with its
    // step.
    void restore_stored_addresses() const;

private:
    [[nodiscard]] std::string value_of(const std::string& variable) const;

    std::map<std::string, std::string> variables_;
    std::string folder_;  // of its configuration
};

}  // namespace cleanstep::relay
