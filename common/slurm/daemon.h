#pragma once

#include <unistd.h>

#include <functional>
#include <optional>

#include "common/slurm/prep_api.h"
#include "common/slurm/programs.h"
#include "common/sys/proc.h"
#include "common/sys/result.h"

// For code that runs inside Slurm's daemons.
namespace cleanstep::slurm {

using ThreadBody = std::function<Result<>()>;

// A thread is detached, blocks every signal, and logs the
// failure or exception that ends it. It runs on through fini() and exit(), so `body` must own what
// it uses, or use only what is never destroyed.
// `name` is a literal of at most 15 characters.
Result<> start_thread(const char* name, ThreadBody body);

// For a plugin's init() in slurmd. Up to 24.05 slurmd daemonises after init(); `action` is then put off to
// a fork handler, which runs it in the daemon and in no other child.
Result<> run_in_slurmd(std::function<Result<>()> action);

// Likewise, since no thread survives daemonising.
//
// From 23.11 a reconfigure executes slurmd anew, and init() runs again. The old and the new slurmd overlap
// for a moment, and under -D the old one first closes every descriptor, the thread's too: on POLLNVAL or
// EBADF, return.
Result<> start_slurmd_thread(const char* name, ThreadBody body);

// Slurm's own lock on its configuration, which up to 23.02 a reconfigure replaces in place.
class ConfigurationLock {
public:
    ConfigurationLock() { cs_lock_configuration(); }
    ConfigurationLock(const ConfigurationLock&) = delete;
    ConfigurationLock& operator=(const ConfigurationLock&) = delete;
    ~ConfigurationLock() { cs_unlock_configuration(); }
};

// For slurmstepd, whose parent is otherwise init. The kernel keeps 15 bytes of a name.
inline std::optional<pid_t> find_own_reaper() {
    const pid_t parent = getppid();
    const bool is_reaper = sys::read_name(parent).value_or("") == std::string_view(reaper_name).substr(0, 15);
    return is_reaper ? std::optional(parent) : std::nullopt;
}

// Another thread of slurmstepd may have dropped root for a moment.
void await_root();

}  // namespace cleanstep::slurm
