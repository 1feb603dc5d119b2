#include "tools/cleanstep/state/node_records.h"

#include "common/sys/file.h"

namespace cleanstep::state {
namespace {

constexpr const char* file = "kept-out";

}  // namespace

Result<> save_kept_out(const Directory& state, const std::string& why) {
    return sys::replace_file(state.fd(), file, why);
}

Result<std::string> read_kept_out(const Directory& state) {
    return sys::read_file(state.fd(), file);
}

Result<> remove_kept_out(const Directory& state) {
    return sys::remove_file(state.fd(), file);
}

}  // namespace cleanstep::state
