#include "common/sys/result.h"

#include <system_error>

namespace cleanstep {

Failure fail_with_cause(int code, std::string context) {
    return Failure(Error{code, std::move(context) + ": " + std::generic_category().message(code)});
}

Failure take_error(Error& error) noexcept {
    return Failure(std::move(error));
}

}  // namespace cleanstep
