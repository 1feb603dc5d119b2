#pragma once

#include <optional>
#include <string>
#include <vector>

#include "common/sys/result.h"

// The Docker command lets DOCKER_HOST override the context that its user has chosen. So the relay looks for
// that choice itself, at each call, and has the command connect to the context's daemon.
namespace cleanstep::relay {

struct Context {
    std::string name;                      // hostile text
    std::vector<std::string> environment;  // the client's, as it would be without the relay
};

// Nothing if the client would have called this node's dockerd.
std::optional<Context> find_chosen_context(int client);

// Returns when the connection has ended. The error has the command's last words.
Result<> hand_to_context(int client, Context context);

}  // namespace cleanstep::relay
