#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>

#include "common/sys/result.h"

// As much of HTTP as the relay and the sweep need, so that Boost.Beast is compiled once.
namespace cleanstep::docker {

// As in dockerd.
inline constexpr uint32_t largest_header = uint32_t{1} << 20;

struct RequestHeader {
    bool is_post = false;
    std::string path;  // without the query
    bool asks_for_upgrade = false;
    bool awaits_continue = false;
    std::optional<uint64_t> body_size;
};

// Finds where the header and the body of one request end.
class RequestParser {
public:
    RequestParser();
    ~RequestParser();

    // Yields how many of the bytes it has used, and stops after the header. 0 asks for more. Fails with
    // EMSGSIZE for a header that is too large.
    Result<size_t> put(std::string_view bytes);

    [[nodiscard]] bool has_header() const;
    [[nodiscard]] bool is_done() const;
    [[nodiscard]] RequestHeader header() const;

    // The body is dropped unless this is called before its first byte.
    void keep_body();
    [[nodiscard]] const std::string& body() const;

    // The same request, whole, with another body.
    [[nodiscard]] std::string with_body(std::string_view body) const;

private:
    struct State;
    std::unique_ptr<State> state_;
};

struct Response {
    unsigned status;
    std::string body;
};

// From all that the server has sent before it closed the connection.
Result<Response> parse_response(std::string_view bytes);

}  // namespace cleanstep::docker
