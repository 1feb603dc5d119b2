#include "tools/relay/connection.h"

#include <sys/socket.h>
#include <unistd.h>

#include <cstdio>
#include <cstring>
#include <future>

#include "common/clients/docker.h"
#include "common/clients/http.h"
#include "common/state/container_record.h"
#include "common/state/docker_sockets.h"
#include "common/sys/file.h"
#include "tools/relay/contexts.h"
#include "tools/relay/responses.h"

namespace cleanstep::relay {
namespace {

using docker::RequestParser;

constexpr size_t largest_creation = size_t{16} << 20;
constexpr std::string_view start_of_http_2 = "PRI * HTTP/2";
constexpr unsigned switching_protocols = 101;
constexpr unsigned ok = 200;

// slurmstepd logs it.
void report(const std::string& trouble) {
    std::fprintf(stderr, "%s\n", trouble.c_str());
}

std::string_view without_version(std::string_view path) {
    const size_t end = path.find_first_not_of("0123456789.", 2);
    return path.starts_with("/v") && end != std::string_view::npos && path[end] == '/' ? path.substr(end)
                                                                                       : path;
}

// The X of "/KIND/X/ACTION", or nothing.
std::string_view subject_of(std::string_view path, std::string_view kind, std::string_view action) {
    if (path.size() <= kind.size() + action.size() || !path.starts_with(kind) || !path.ends_with(action))
        return {};
    return path.substr(kind.size(), path.size() - kind.size() - action.size());
}

void refuse(int client, const Error& error) {
    const char* const status = error.code == EINVAL     ? "400 Bad Request"
                               : error.code == EFBIG    ? "413 Content Too Large"
                               : error.code == EMSGSIZE ? "431 Request Header Fields Too Large"
                                                        : "502 Bad Gateway";
    const std::string body = docker::error_body("cleanstep's Docker relay: " + error.message);
    std::ignore = sys::write_all(client, sys::format("HTTP/1.1 {}\r\nContent-Type: application/json\r\n"
                                                     "Content-Length: {}\r\nConnection: close\r\n\r\n{}",
                                                     status, body.size(), body));
}

// What the client has sent, and dockerd has yet to get.
class Input {
public:
    explicit Input(int client) : client_(client) {}

    // Fails with EPIPE at the end.
    Result<> read_more() {
        const std::string_view rest = unparsed();
        std::memmove(bytes_.data(), rest.data(), rest.size());
        parsed_ = 0;
        filled_ = rest.size();
        // Most connections never need more than the first size.
        if (was_full_) bytes_.resize(filled_ + chunk_size);
        const ssize_t count = TEMP_FAILURE_RETRY(read(client_, &bytes_[filled_], bytes_.size() - filled_));
        if (count <= 0) return fail(EPIPE, "the client has no more to say");
        filled_ += static_cast<size_t>(count);
        was_full_ = filled_ == bytes_.size();
        return {};
    }

    [[nodiscard]] std::string_view unparsed() const { return {bytes_.data() + parsed_, filled_ - parsed_}; }

    std::string_view take(size_t count) {
        return {bytes_.data() + std::exchange(parsed_, parsed_ + count), count};
    }

    // The next bytes of the request, which last until the next call.
    Result<std::string_view> parse_some(RequestParser& request) {
        for (;;) {
            if (const size_t used = TRY(parse_what_has_come(request))) return take(used);
            if (unparsed().size() > docker::largest_header)
                return fail(EMSGSIZE, "a header is larger than 1 MiB");
            TRY(read_more());
        }
    }

private:
    // All the chunks of a body together, so that they go on in one write.
    Result<size_t> parse_what_has_come(RequestParser& request) const {
        const bool is_in_body = request.has_header();
        for (size_t total = 0;;) {
            const auto used = request.put(unparsed().substr(total));
            if (!used) return fail(used.error().code, "cannot read the request: {}", used.error().message);
            total += *used;
            if (*used == 0 || !is_in_body || request.is_done()) return total;
        }
    }

    int client_;
    std::string bytes_ = std::string(4096, 0);
    size_t filled_ = 0;
    bool was_full_ = false;
    size_t parsed_ = 0;
};

class Connection {
public:
    Connection(int client, int daemon, uint32_t job)
        : client_(client), daemon_(daemon), job_(job), input_(client), responses_(daemon, client) {}

    void run() {
        const Result<> outcome = pass_requests();
        if (!outcome && outcome.error().code != EPIPE) refuse(client_, outcome.error());
        shutdown(client_, SHUT_RD);
    }

private:
    Result<> pass_requests() {
        TRY(input_.read_more());
        // BuildKit's gRPC, which makes no containers.
        bool is_http_1 = !input_.unparsed().starts_with(start_of_http_2);
        while (is_http_1) is_http_1 = TRY(pass_request());
        for (;;) {
            TRY(pass_on(input_.take(input_.unparsed().size())));
            TRY(input_.read_more());
        }
    }

    Result<> pass_on(std::string_view bytes) const {
        if (!sys::write_all(daemon_, bytes)) return fail(EPIPE, "dockerd has stopped listening");
        return {};
    }

    // False if the connection carries a raw stream from here on.
    Result<bool> pass_request() {
        RequestParser request;
        std::string header_bytes;
        while (!request.has_header()) {
            header_bytes += TRY(input_.parse_some(request));
            if (header_bytes.size() > docker::largest_header)
                return fail(EMSGSIZE, "a header is larger than 1 MiB");
        }
        const docker::RequestHeader header = request.header();
        const std::string_view path = header.is_post ? without_version(header.path) : "";
        if (path == "/containers/create") {
            TRY(pass_creation(request, header));
            return true;
        }
        for (const std::string_view action : {"/start", "/restart"}) {
            const std::string_view container = subject_of(path, "/containers/", action);
            if (!container.empty()) claim(container);
        }

        // These two become raw streams even if the client asks for no upgrade.
        const bool attaches = !subject_of(path, "/containers/", "/attach").empty() ||
                              !subject_of(path, "/exec/", "/start").empty();
        std::future<unsigned> answer;
        if (attaches || header.asks_for_upgrade) answer = await_status();
        TRY(pass_on(header_bytes));
        while (!request.is_done()) TRY(pass_on(TRY(input_.parse_some(request))));
        if (!answer.valid()) return true;
        const unsigned status = answer.get();
        if (attaches && status == ok) return is_request_next();
        return status != switching_protocols;
    }

    // An exec that is detached is answered with 200 too, and its connection is used again.
    bool is_request_next() {
        if (input_.unparsed().empty() && !input_.read_more()) return false;
        RequestParser trial;
        return trial.put(input_.unparsed()) && trial.has_header();
    }

    std::future<unsigned> await_status() {
        const auto status = std::make_shared<std::promise<unsigned>>();
        responses_.await_next([status](unsigned value) { status->set_value(value); });
        return status->get_future();
    }

    Result<> pass_creation(RequestParser& request, const docker::RequestHeader& header) {
        const auto too_large = [] {
            return fail(EFBIG, "a request to create a container is larger than 16 MiB");
        };
        if (header.body_size.value_or(0) > largest_creation) return too_large();
        if (header.awaits_continue) TRY(sys::write_all(client_, "HTTP/1.1 100 Continue\r\n\r\n"));
        request.keep_body();
        while (!request.is_done()) {
            TRY(input_.parse_some(request));
            if (request.body().size() > largest_creation) return too_large();
        }
        return pass_on(request.with_body(docker::add_job_label(request.body(), job_)));
    }

    // One that is running belongs to whoever started it, and one that no job has made is the site's.
    void claim(std::string_view reference) {
        const auto container = docker::inspect(reference, sys::Deadline::max());
        if (!container && container.error().code != ENOENT)
            report("cannot inspect a container, which may outlive the job: " + container.error().message);
        if (!container || container->is_running || !container->has_job_label) return;
        const auto write = [id = container->id, time_ms = sys::now_ms()](bool is_answered) {
            return sys::write_all(STDOUT_FILENO, state::to_text(id, {time_ms, is_answered}));
        };
        if (const auto written = write(false); !written)
            report("cannot record a container, which may outlive the job: " + written.error().message);
        responses_.await_next([write](unsigned status) { std::ignore = write(status != 0); });
    }

    int client_;
    int daemon_;
    uint32_t job_;
    Input input_;
    Responses responses_;
};

Result<> connect_and_serve(int client, const std::optional<DockerCommand>& command, uint32_t job) {
    if (command && !command->chosen_context().empty()) return command->hand_to_context(client);
    const sys::Fd daemon = TRY(docker::connect_to_daemon(0));
    Connection(client, daemon.get(), job).run();
    return {};
}

void serve(const sys::Fd& client, uint32_t job) {
    const std::optional<DockerCommand> command = DockerCommand::behind(client.get());
    if (command) command->restore_stored_addresses();
    // An answer that comes before the question would be dropped.
    std::ignore = sys::poll_until(client.get(), POLLIN, sys::Deadline::max());
    if (const auto served = connect_and_serve(client.get(), command, job); !served) {
        std::array<char, 65536> question;
        std::ignore = recv(client.get(), question.data(), question.size(), MSG_DONTWAIT);
        refuse(client.get(), {ECONNREFUSED, served.error().message});
    }
    // A builder is stored after its command's call.
    if (command) command->restore_stored_addresses();
}

// Running out of threads or memory costs one connection.
template <typename Work>
void reporting_exceptions(Work work) {
    try {
        work();
    } catch (const std::exception& exception) {
        report(sys::format("dropped a connection to Docker: {}", exception.what()));
    }
}

}  // namespace

void serve_in_background(sys::Fd client, uint32_t job) {
    reporting_exceptions([&] {
        std::thread([own = std::move(client), job] {
            reporting_exceptions([&] { serve(own, job); });
        }).detach();
    });
}

}  // namespace cleanstep::relay
