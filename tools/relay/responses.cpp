#include "tools/relay/responses.h"

#include <sys/socket.h>
#include <unistd.h>

#include <array>

#include "common/sys/file.h"

namespace cleanstep::relay {
namespace {

constexpr unsigned go_on = 100;

std::optional<unsigned> status_at_start_of(std::string_view bytes) {
    constexpr std::string_view shape = "HTTP/1.1 200";
    if (bytes.size() < shape.size() || !bytes.starts_with("HTTP/")) return std::nullopt;
    const auto status = sys::parse_number<unsigned>(bytes.substr(shape.size() - 3, 3));
    const size_t end = bytes.find("\r\n\r\n");
    if (status != go_on) return status;
    return end == std::string_view::npos ? std::nullopt : status_at_start_of(bytes.substr(end + 4));
}

}  // namespace

Responses::~Responses() {
    shutdown(daemon_, SHUT_WR);
    thread_.join();
}

void Responses::await_next(Listener listener) {
    const std::lock_guard lock(mutex_);
    if (has_ended_) return listener(0);
    listener_ = std::move(listener);
}

void Responses::tell(unsigned status) {
    const std::lock_guard lock(mutex_);
    has_ended_ = status == 0;
    if (listener_) std::exchange(listener_, nullptr)(status);
}

void Responses::copy() {
    std::array<char, chunk_size> chunk;
    // A client that has only closed its input still wants the output. One that is gone shows as a hang-up.
    std::array<pollfd, 2> fds{{{daemon_, POLLIN, 0}, {client_, 0, 0}}};
    while (sys::poll_until(fds, sys::Deadline::max()) && fds[0].revents != 0) {
        const ssize_t count = read(daemon_, chunk.data(), chunk.size());
        if (count <= 0) break;
        const std::string_view bytes(chunk.data(), static_cast<size_t>(count));
        if (const unsigned status = status_at_start_of(bytes).value_or(0)) tell(status);
        if (!sys::write_all(client_, bytes)) break;
    }
    tell(0);
    shutdown(daemon_, SHUT_RD);
    shutdown(client_, SHUT_WR);
}

}  // namespace cleanstep::relay
