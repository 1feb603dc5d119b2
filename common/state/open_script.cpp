#include "common/state/open_script.h"

#include <cstdio>

#include "common/sys/file.h"

namespace cleanstep::state {
namespace {

std::string path_of(const OpenScript& script) {
    return sys::format("{}/{}", open_scripts_subdirectory, script.file_name());
}

}  // namespace

std::optional<OpenScript> parse_open_script(std::string_view file_name) {
    const auto fields = sys::split(file_name, '.');
    if (fields.size() < 4) return std::nullopt;
    const OpenScript script{
        .job = sys::parse_number<uint32_t>(fields[0]).value_or(0),
        .kind = fields[1] == name_of(ScriptKind::prolog) ? ScriptKind::prolog : ScriptKind::epilog,
        .started_ms = sys::parse_number<int64_t>(fields[2]).value_or(0),
        .timeout = std::chrono::seconds(sys::parse_number<uint32_t>(fields[3]).value_or(0)),
        .has_failed = fields.size() > 4,
    };
    return script.file_name() == file_name ? std::optional(script) : std::nullopt;
}

Result<> begin_open_script(const Directory& state, const OpenScript& script) {
    const auto file = sys::open_at(state.fd(), path_of(script), O_RDONLY | O_CREAT | O_NOFOLLOW);
    return file ? Result<>{} : unless_gone(Failure(file.error()));
}

Result<> fail_open_script(const Directory& state, const OpenScript& script) {
    OpenScript failed = script;
    failed.has_failed = true;
    if (renameat(state.fd(), path_of(script).c_str(), state.fd(), path_of(failed).c_str()) == 0) return {};
    return unless_gone(fail_errno("cannot rename {}", path_of(script)));
}

Result<> remove_open_script(const Directory& state, const OpenScript& script) {
    return sys::remove_file(state.fd(), path_of(script));
}

Result<std::vector<OpenScript>> read_open_scripts(const Directory& state) {
    std::vector<OpenScript> scripts;
    for (const std::string& name : TRY(state.list(open_scripts_subdirectory))) {
        if (const auto script = parse_open_script(name)) scripts.push_back(*script);
    }
    return scripts;
}

std::string name_of_hook_thread(uint32_t job, ScriptKind kind) {
    return sys::format("{}-{}", name_of(kind).substr(0, 3), job);
}

}  // namespace cleanstep::state
