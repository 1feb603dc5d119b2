#include "common/clients/http.h"

#include <boost/beast/http/parser.hpp>
#include <boost/beast/http/string_body.hpp>

namespace cleanstep::docker {
namespace {

namespace http = boost::beast::http;
using boost::beast::error_code;

// NOLINTBEGIN(readability-identifier-naming): Beast chooses these names
struct OptionalBody {
    using value_type = std::optional<std::string>;

    class reader {
    public:
        template <typename Header>
        reader(Header& /*header*/, value_type& body) : body_(body) {}

        static void init(const boost::optional<uint64_t>& /*size*/, error_code& error) { error = {}; }
        static void finish(error_code& error) { error = {}; }

        size_t put(boost::asio::const_buffer bytes, error_code& error) {
            error = {};
            if (body_) body_->append(static_cast<const char*>(bytes.data()), bytes.size());
            return bytes.size();
        }

    private:
        value_type& body_;
    };
};
// NOLINTEND(readability-identifier-naming)

std::string_view view_of(boost::beast::string_view text) {
    return {text.data(), text.size()};
}

}  // namespace

struct RequestParser::State {
    http::request_parser<OptionalBody> parser;
};

RequestParser::RequestParser() : state_(std::make_unique<State>()) {
    state_->parser.header_limit(largest_header);
    state_->parser.body_limit(UINT64_MAX);
}

RequestParser::~RequestParser() = default;

Result<size_t> RequestParser::put(std::string_view bytes) {
    error_code error;
    size_t used = 0;
    try {
        if (!bytes.empty()) used = state_->parser.put(boost::asio::buffer(bytes.data(), bytes.size()), error);
    } catch (const std::length_error& too_long) {
        return fail(EMSGSIZE, "{}", too_long.what());
    }
    if (!error || error == http::error::need_more) return used;
    return fail(error == http::error::header_limit ? EMSGSIZE : EINVAL, "{}", error.message());
}

bool RequestParser::has_header() const {
    return state_->parser.is_header_done();
}

bool RequestParser::is_done() const {
    return state_->parser.is_done();
}

RequestHeader RequestParser::header() const {
    const auto& request = state_->parser.get();
    const std::string_view target = view_of(request.target());
    const auto size = state_->parser.content_length();
    return {.is_post = request.method() == http::verb::post,
            .path = std::string(target.substr(0, target.find('?'))),
            .asks_for_upgrade = request.count(http::field::upgrade) != 0,
            .awaits_continue = boost::beast::iequals(request[http::field::expect], "100-continue"),
            .body_size = size ? std::optional(*size) : std::nullopt};
}

void RequestParser::keep_body() {
    state_->parser.get().body().emplace();
}

const std::string& RequestParser::body() const {
    return state_->parser.get().body().value();
}

std::string RequestParser::with_body(std::string_view body) const {
    const auto& request = state_->parser.get();
    std::string text = sys::format("{} {} HTTP/1.{}\r\n", view_of(request.method_string()),
                                   view_of(request.target()), request.version() % 10);
    for (const auto& field : request) {
        const bool is_about_old_body =
            field.name() == http::field::content_length || field.name() == http::field::transfer_encoding ||
            field.name() == http::field::trailer || field.name() == http::field::expect;
        if (!is_about_old_body)
            text += sys::format("{}: {}\r\n", view_of(field.name_string()), view_of(field.value()));
    }
    return text + sys::format("Content-Length: {}\r\n\r\n{}", body.size(), body);
}

Result<Response> parse_response(std::string_view bytes) {
    http::response_parser<http::string_body> parser;
    parser.eager(true);
    parser.body_limit(bytes.size());
    error_code error = http::error::end_of_stream;
    if (!bytes.empty()) parser.put(boost::asio::buffer(bytes.data(), bytes.size()), error);
    if (!error && !parser.is_done()) parser.put_eof(error);
    if (error) return fail(EPROTO, "{}", error.message());
    return Response{parser.get().result_int(), std::move(parser.get().body())};
}

}  // namespace cleanstep::docker
