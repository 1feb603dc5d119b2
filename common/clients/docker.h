#pragma once

#include <set>
#include <span>

#include "common/sys/fd.h"

// Our own requests to dockerd. They name no version of the Engine API, so that every dockerd takes them.
namespace cleanstep::docker {

// On each container that a job has made. Its value is the job's id.
inline constexpr const char* job_label = "cleanstep.job";

// The body of a request to create a container, with that label. One that is no JSON object stays as it is,
// for dockerd to refuse.
std::string add_job_label(const std::string& body, uint32_t job);

// What the Docker command's config.json names; empty if nothing.
std::string current_context(std::string_view configuration);

// In the form of dockerd's own errors, which clients show.
std::string error_body(std::string_view message);

struct Container {
    std::string id;
    std::string name;  // hostile text
    bool is_running;   // or paused, or about to be restarted
    pid_t pid;
    bool has_job_label;
    bool always_restarts;
};

// `reference` is an id or a name, as it stands in a URL. Fails with ENOENT if there is no such container.
Result<Container> inspect(std::string_view reference, sys::Deadline deadline);

// The ids of those with the label.
Result<std::set<std::string>> list_running(sys::Deadline deadline);

// Sends SIGKILL to all at once, and waits for dockerd's answers. Only a new look tells the outcome.
Result<> kill_all(std::span<const Container> containers, sys::Deadline deadline);

}  // namespace cleanstep::docker
