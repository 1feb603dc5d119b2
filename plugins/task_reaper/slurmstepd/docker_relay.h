#pragma once

#include "common/slurm/private_api.h"
#include "common/sys/result.h"

// slurmstepd's side of the Docker relay: a socket for the step, and a process only once it is called.
namespace cleanstep::reaper {

Result<> open_relay(cs_step* step);

// In each task, as the job's user. Sets DOCKER_HOST if that changes nothing but who sees the requests.
Result<> offer_relay(cs_step* step);

Result<> close_relay();

}  // namespace cleanstep::reaper
