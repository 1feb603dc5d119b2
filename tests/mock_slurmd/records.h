// Fills in Slurm's own structures, whose headers are not valid C++.
#pragma once

#include <stdbool.h>
#include <stdint.h>
#include <sys/types.h>

#ifdef __cplusplus
extern "C" {
#endif

struct mock_config {
    const char* node;
    const char* spool;
    const char* proctrack_type;
    const char* task_plugin;
    const char* cgroup_plugin;
    const char* cgroup_mountpoint;
    uint16_t unkillable_timeout;
    bool contain;  // PrologFlags=Contain
    bool signal_children;
};

struct mock_step;

// The strings are kept, not copied.
void mock_configure(const struct mock_config* config);

// A process has one step record.
struct mock_step* mock_make_step(uint32_t job, uint32_t step, uid_t user, pid_t manager);
uint64_t mock_container_of(const struct mock_step* step);

#ifdef __cplusplus
}
#endif
