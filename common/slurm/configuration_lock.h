#pragma once

#include "common/slurm/prep_api.h"

namespace cleanstep::slurm {

// Slurm's own lock on its configuration, which up to 23.02 a reconfigure replaces in place.
class ConfigurationLock {
public:
    ConfigurationLock() { cs_lock_configuration(); }
    ConfigurationLock(const ConfigurationLock&) = delete;
    ConfigurationLock& operator=(const ConfigurationLock&) = delete;
    ~ConfigurationLock() { cs_unlock_configuration(); }
};

}  // namespace cleanstep::slurm
