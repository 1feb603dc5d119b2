// Slurm's public library can set a node's state, but has no call for `scontrol reboot`.
#pragma once

#ifdef __cplusplus
extern "C" {
#endif

// With no next state, so that Slurm leaves the node drained afterwards. Yields 0 or one of Slurm's errors.
int cs_request_reboot(char* node);

#ifdef __cplusplus
}
#endif
