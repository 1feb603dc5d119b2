#include "tools/cleanstep/views/footprint.h"

#include <memory>

#include "tools/cleanstep/diagnose/hardware.h"

namespace cleanstep::tool {
namespace {

using Bitmap = std::unique_ptr<hwloc_bitmap_s, decltype(&hwloc_bitmap_free)>;

Bitmap empty_bitmap() {
    return {hwloc_bitmap_alloc(), hwloc_bitmap_free};
}

std::string to_list(const Bitmap& bitmap) {
    std::string list(static_cast<size_t>(hwloc_bitmap_list_snprintf(nullptr, 0, bitmap.get())), '\0');
    hwloc_bitmap_list_snprintf(list.data(), list.size() + 1, bitmap.get());
    return list;
}

void add_hardware(hwloc_topology_t topology, const Bitmap& cpus, Footprint& footprint) {
    const Bitmap cores = empty_bitmap();
    for (hwloc_obj_t core = nullptr; (core = hwloc_get_next_obj_covering_cpuset_by_type(
                                          topology, cpus.get(), HWLOC_OBJ_CORE, core)) != nullptr;) {
        hwloc_bitmap_set(cores.get(), core->logical_index);
    }
    const Bitmap nodes = empty_bitmap();
    hwloc_cpuset_to_nodeset(topology, cpus.get(), nodes.get());
    footprint.cores = to_list(cores);
    footprint.numa_nodes = to_list(nodes);
    footprint.core_count = hwloc_bitmap_weight(cores.get());
    footprint.cores_on_node = hwloc_get_nbobjs_by_type(topology, HWLOC_OBJ_CORE);
}

}  // namespace

Footprint measure_footprint(std::span<const diagnose::Diagnosis> processes) {
    Footprint footprint;
    const Bitmap cpus = empty_bitmap();
    for (const diagnose::Diagnosis& process : processes) {
        const Bitmap own = empty_bitmap();
        if (hwloc_bitmap_list_sscanf(own.get(), process.cpus.c_str()) == 0)
            hwloc_bitmap_or(cpus.get(), cpus.get(), own.get());
        footprint.resident_kib += process.resident_kib;
    }
    footprint.cpus = to_list(cpus);
    if (footprint.cpus.empty()) return footprint;
    if (const Hardware hardware = load_hardware()) add_hardware(hardware.get(), cpus, footprint);
    return footprint;
}

}  // namespace cleanstep::tool
