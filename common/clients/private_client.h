// slurm.conf as Slurm's public library reads it, and `scontrol reboot`. The library exports what these need,
// but declares it in private headers that are not valid C++.
#pragma once

#include <stdbool.h>

#ifdef __cplusplus
extern "C" {
#endif

// Call it once, before the rest. NULL: wherever Slurm would look. Slurm exits if it cannot read the file.
void cs_client_read_config(const char* path);

// As slurmd works them out on this host. The strings are never NULL, and last until the process exits.
const char* cs_client_node_name(void);
const char* cs_client_spool_directory(const char* node);

// Empty if there is none.
const char* cs_client_proctrack_type(void);
const char* cs_client_health_check(void);

bool cs_client_has_prolog(void);
bool cs_client_has_epilog(void);
unsigned cs_client_unkillable_timeout(void);
unsigned cs_client_kill_wait(void);
bool cs_client_has_reboot_program(void);
bool cs_client_has_private_jobs(void);

// With no next state, so that Slurm leaves the node drained afterwards. Yields 0 or one of Slurm's errors.
int cs_request_reboot(char* node);

#ifdef __cplusplus
}
#endif
