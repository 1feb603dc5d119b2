// cleanstep-holders. The prep plugin starts it when a script has exited and something still holds its output.
#include <cstdlib>

#include "tools/holders/hold.h"

using namespace cleanstep;

int main(int argc, char** argv) {
    const Result<> outcome = [&]() -> Result<> {
        return holders::attend(TRY(holders::parse_exited_script(std::span(argv, static_cast<size_t>(argc)))));
    }();
    if (outcome) return EXIT_SUCCESS;
    holders::log_error(outcome.error().message);
    return EXIT_FAILURE;
}
