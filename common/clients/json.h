#pragma once

#include <nlohmann/json.hpp>

#include "common/sys/clock.h"
#include "common/sys/result.h"

// JSON from a file or a socket. All but parse_record() throw for bad input.
namespace cleanstep {

using Json = nlohmann::json;

// Refuses deep nesting, since copying it or writing it out would recurse.
Json parse_json(std::string_view text);

// A stored record names its format. ENOTSUP stands for one of a later release, and EINVAL for damage.
template <typename Record>
Result<Record> parse_record(std::string_view text, Record (*read)(const Json&), int newest_format = 1) {
    try {
        const Json json = parse_json(text);
        if (const int format = json.at("format").get<int>(); format < 1 || format > newest_format)
            return fail(ENOTSUP, "format {} is not known to this release", format);
        return read(json);
    } catch (const std::exception& exception) {
        return fail(EINVAL, "{}", sys::printable(std::string_view(exception.what()).substr(0, 200)));
    }
}

std::string write_record(Json record, int format = 1);

int64_t read_time(const Json& json);

// An admin's reason must go back byte for byte, and need not be UTF-8.
Json exact_text(const std::string& text);
std::string read_exact_text(const Json& json);

}  // namespace cleanstep
