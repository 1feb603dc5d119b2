#include "tools/cleanstep/diagnose/hardware.h"

namespace cleanstep::tool {

Hardware load_hardware() {
    hwloc_topology_t topology = nullptr;
    Hardware hardware(hwloc_topology_init(&topology) == 0 ? topology : nullptr, hwloc_topology_destroy);
    if (hardware && (hwloc_topology_set_flags(topology, HWLOC_TOPOLOGY_FLAG_INCLUDE_DISALLOWED) != 0 ||
                     hwloc_topology_load(topology) != 0)) {
        hardware.reset();
    }
    return hardware;
}

}  // namespace cleanstep::tool
