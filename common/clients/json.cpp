#include "common/clients/json.h"

#include <algorithm>
#include <stdexcept>

namespace cleanstep {

Json parse_json(std::string_view text) {
    constexpr int deepest_nesting = 200;
    return Json::parse(text, [](int depth, Json::parse_event_t, Json&) {
        if (depth > deepest_nesting) throw std::invalid_argument("it is nested too deeply");
        return true;
    });
}

std::string write_record(Json record, int format) {
    record["format"] = format;
    return record.dump(2, ' ', false, Json::error_handler_t::replace) + '\n';
}

int64_t read_time(const Json& json) {
    const auto time = json.get<int64_t>();
    if (!sys::is_plausible_ms(time)) throw std::invalid_argument("a time is out of range");
    return time;
}

Json exact_text(const std::string& text) {
    const bool is_ascii = std::ranges::all_of(text, [](unsigned char byte) { return byte < 0x80; });
    return is_ascii ? Json(text) : Json(std::vector<uint8_t>(text.begin(), text.end()));
}

std::string read_exact_text(const Json& json) {
    if (json.is_string()) return json.get<std::string>();
    const auto bytes = json.get<std::vector<uint8_t>>();
    return {bytes.begin(), bytes.end()};
}

}  // namespace cleanstep
