#include "tools/cleanstep/diagnose/json.h"

#include "common/sys/text.h"

namespace cleanstep::diagnose {
namespace {

using sys::from_printable;
using sys::printable;

std::string text_at(const Json& object, const char* key) {
    return from_printable(object.at(key).get_ref<const std::string&>());
}

const Json::array_t& array_at(const Json& object, const char* key) {
    return object.at(key).get_ref<const Json::array_t&>();
}

Json stack_to_json(const std::vector<std::string>& stack) {
    Json frames = Json::array();
    for (const std::string& frame : stack) frames.push_back(printable(frame));
    return frames;
}

std::vector<std::string> stack_at(const Json& object, const char* key) {
    std::vector<std::string> stack;
    for (const Json& frame : array_at(object, key))
        stack.push_back(from_printable(frame.get_ref<const std::string&>()));
    return stack;
}

Json mount_to_json(const Mount& mount) {
    return {{"point", printable(mount.point)},
            {"type", printable(mount.type)},
            {"source", printable(mount.source)}};
}

Mount mount_from_json(const Json& json) {
    return {text_at(json, "point"), text_at(json, "type"), text_at(json, "source")};
}

}  // namespace

void to_json(Json& json, const Thread& thread) {
    Json candidates = Json::array();
    for (const Mount& mount : thread.candidates) candidates.push_back(mount_to_json(mount));
    json = {{"id", thread.id},
            {"count", thread.count},
            {"state", printable({&thread.state, 1})},
            {"wait_channel", printable(thread.wait_channel)},
            {"stack", stack_to_json(thread.stack)},
            {"user_stack", stack_to_json(thread.user_stack)},
            {"system_call", printable(thread.system_call)},
            {"file", printable(thread.file)},
            {"mount", thread.mount ? mount_to_json(*thread.mount) : Json()},
            {"candidates", std::move(candidates)},
            {"cause", name_of(thread.cause)},
            {"subsystem", printable(thread.subsystem)}};
}

void from_json(const Json& json, Thread& thread) {
    thread = {};
    json.at("id").get_to(thread.id);
    json.at("count").get_to(thread.count);
    thread.state = (text_at(json, "state") + '?').front();
    thread.wait_channel = text_at(json, "wait_channel");
    thread.stack = stack_at(json, "stack");
    if (json.contains("user_stack")) thread.user_stack = stack_at(json, "user_stack");
    thread.system_call = text_at(json, "system_call");
    thread.file = text_at(json, "file");
    if (!json.at("mount").is_null()) thread.mount = mount_from_json(json.at("mount"));
    for (const Json& mount : array_at(json, "candidates"))
        thread.candidates.push_back(mount_from_json(mount));
    thread.cause = cause_named(text_at(json, "cause")).value_or(Cause::unknown);
    thread.subsystem = text_at(json, "subsystem");
}

void to_json(Json& json, const Diagnosis& diagnosis) {
    json = {{"pid", diagnosis.pid},
            {"parent", diagnosis.parent},
            {"name", printable(diagnosis.name)},
            {"user", diagnosis.user},
            {"tracer", diagnosis.tracer},
            {"dumping_core", diagnosis.dumping_core},
            {"resident_kib", diagnosis.resident_kib},
            {"cpus", printable(diagnosis.cpus)},
            {"memory_nodes", printable(diagnosis.memory_nodes)},
            {"threads", diagnosis.threads}};
}

void from_json(const Json& json, Diagnosis& diagnosis) {
    json.at("pid").get_to(diagnosis.pid);
    json.at("parent").get_to(diagnosis.parent);
    diagnosis.name = text_at(json, "name");
    json.at("user").get_to(diagnosis.user);
    json.at("tracer").get_to(diagnosis.tracer);
    json.at("dumping_core").get_to(diagnosis.dumping_core);
    json.at("resident_kib").get_to(diagnosis.resident_kib);
    diagnosis.cpus = text_at(json, "cpus");
    diagnosis.memory_nodes = text_at(json, "memory_nodes");
    json.at("threads").get_to(diagnosis.threads);
}

}  // namespace cleanstep::diagnose
