#pragma once

#include <map>

#include "common/state/directory.h"

// A file for each job that has called Docker on this node. Its name says how far the job is, and its lines
// which containers it has started.
namespace cleanstep::state {

inline constexpr const char* containers_subdirectory = "containers";

// What stands for the step in an incident about a job's containers.
inline constexpr const char* containers_step = "docker";

struct ContainerRecord {
    enum class Stage {
        running,
        ended,  // the job's epilog waits for the sweep
        stuck,  // the node is out of service, so the epilog need wait no longer
    };

    uint32_t job = 0;
    uid_t user = 0;
    Stage stage = Stage::running;
    int64_t ended_ms = 0;

    [[nodiscard]] std::string file_name() const;

    bool operator==(const ContainerRecord&) const = default;
};

std::optional<ContainerRecord> parse_container_record(std::string_view file_name);

Result<std::vector<ContainerRecord>> list_container_records(const Directory& state);

// For the relay to append to.
Result<sys::Fd> open_container_record(const Directory& state, uint32_t job, uid_t user);

Result<ContainerRecord> advance_container_record(const Directory& state, const ContainerRecord& record,
                                                 ContainerRecord::Stage stage);
Result<> remove_container_record(const Directory& state, const ContainerRecord& record);

// The last start of a container that a job has asked for.
struct Claim {
    int64_t time_ms = 0;
    bool is_answered = false;  // otherwise dockerd may still be about to start it
    bool is_killed = false;

    bool operator==(const Claim&) const = default;
};
using Claims = std::map<std::string, Claim>;  // by the container's id

std::string to_text(std::string_view container, const Claim& claim);
Claims parse_claims(std::string_view text);

// Without the containers that another job has started since.
Result<Claims> read_own_claims(const Directory& state, const ContainerRecord& record);

Result<> mark_claim_killed(const Directory& state, const ContainerRecord& record, std::string_view container,
                           Claim claim);

}  // namespace cleanstep::state
