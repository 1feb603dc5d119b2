#include "tools/cleanstep/print_json.h"

#include <unistd.h>

#include "common/sys/file.h"

namespace cleanstep::tool {

Result<> print_json(const Json& json) {
    constexpr bool ascii_only = true;
    const std::string text = json.dump(2, ' ', ascii_only, Json::error_handler_t::replace);
    return sys::write_all(STDOUT_FILENO, text + '\n');
}

}  // namespace cleanstep::tool
