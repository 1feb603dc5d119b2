#include "common/clients/docker.h"

#include <sys/socket.h>
#include <unistd.h>

#include <array>

#include "common/clients/http.h"
#include "common/clients/json.h"
#include "common/state/docker_sockets.h"
#include "common/sys/file.h"

namespace cleanstep::docker {
namespace {

constexpr unsigned not_found = 404;
constexpr unsigned first_error = 400;
constexpr size_t most_at_once = 64;

// Null if it is no JSON.
Json parse(std::string_view text) {
    try {
        return parse_json(text);
    } catch (const std::exception&) {
        return {};
    }
}

Result<sys::Fd> send_request(std::string_view method, std::string_view path, std::string_view body = "") {
    sys::Fd daemon = TRY(connect_to_daemon(SOCK_NONBLOCK));
    const std::string request = sys::format(
        "{} {} HTTP/1.1\r\nHost: docker\r\nConnection: close\r\nContent-Type: application/json\r\n"
        "Content-Length: {}\r\n\r\n{}",
        method, path, body.size(), body);
    if (send(daemon.get(), request.data(), request.size(), MSG_NOSIGNAL) != std::ssize(request))
        return fail_errno("cannot write to {}", daemon_socket);
    return daemon;
}

Result<Response> receive(const sys::Fd& daemon, sys::Deadline deadline) {
    std::string bytes;
    while (bytes.size() < sys::default_read_limit) {
        if (!TRY(sys::poll_until(daemon.get(), POLLIN, deadline)))
            return fail(ETIMEDOUT, "no answer in time");
        std::array<char, 65536> chunk;
        const ssize_t count = read(daemon.get(), chunk.data(), chunk.size());
        if (count <= 0) break;
        bytes.append(chunk.data(), static_cast<size_t>(count));
    }
    return parse_response(bytes);
}

template <typename Read>
auto get(std::string_view path, sys::Deadline deadline, Read read) -> Result<decltype(read(Json()))> {
    const auto sent = send_request("GET", path);
    // A socket that is missing says nothing of the container.
    if (!sent) return fail(ECONNREFUSED, "{}", sent.error().message);
    const Response response = TRY(receive(*sent, deadline));
    if (response.status >= first_error) {
        return fail(response.status == not_found ? ENOENT : EPROTO, "status {}: {}", response.status,
                    sys::printable(sys::last_line(response.body)));
    }
    try {
        return read(parse(response.body));
    } catch (const Json::exception& exception) {
        return fail(EPROTO, "{}", sys::printable(exception.what()));
    }
}

// One by one, dockerd takes a tenth of a second for each.
Result<> post_to_all(const std::vector<std::string>& paths, std::string_view body, sys::Deadline deadline) {
    for (size_t next = 0; next < paths.size();) {
        std::vector<sys::Fd> sent;
        while (next < paths.size() && sent.size() < most_at_once)
            sent.push_back(TRY(send_request("POST", paths[next++], body)));
        for (const sys::Fd& daemon : sent) std::ignore = receive(daemon, deadline);
    }
    return {};
}

}  // namespace

std::string add_job_label(const std::string& body, uint32_t job) {
    Json json = parse(body);
    if (!json.is_object()) return body;
    // dockerd takes a key in any letter case.
    std::string key = "Labels";
    for (const auto& member : json.items()) {
        if (sys::equal_ignoring_case(member.key(), key)) key = member.key();
    }
    Json& labels = json[key];
    if (!labels.is_null() && !labels.is_object()) return body;
    labels[job_label] = std::to_string(job);
    return json.dump();
}

std::string current_context(std::string_view configuration) {
    Json json = parse(configuration);
    const Json name = json.is_object() ? json["currentContext"] : Json();
    return name.is_string() ? name.get<std::string>() : "";
}

std::string error_body(std::string_view message) {
    return Json{{"message", message}}.dump() + '\n';
}

Result<Container> inspect(std::string_view reference, sys::Deadline deadline) {
    return get(sys::format("/containers/{}/json", reference), deadline, [](const Json& json) {
        const std::string name = json.at("Name");
        return Container{
            .id = json.at("Id"),
            .name = name.substr(name.starts_with('/') ? 1 : 0),
            .is_running = json.at("State").at("Running"),
            .pid = json.at("State").at("Pid"),
            .has_job_label = json.contains(Json::json_pointer("/Config/Labels") / job_label),
            .always_restarts =
                json.value(Json::json_pointer("/HostConfig/RestartPolicy/Name"), "") == "always",
        };
    });
}

Result<std::set<std::string>> list_running(sys::Deadline deadline) {
    // {"label":["cleanstep.job"]}
    const std::string path =
        sys::format("/containers/json?filters=%7B%22label%22%3A%5B%22{}%22%5D%7D", job_label);
    return get(path, deadline, [](const Json& json) {
        std::set<std::string> ids;
        for (const Json& container : json.get_ref<const Json::array_t&>())
            ids.insert(container.at("Id").get<std::string>());
        return ids;
    });
}

Result<> kill_all(std::span<const Container> containers, sys::Deadline deadline) {
    std::vector<std::string> updates;
    std::vector<std::string> kills;
    for (const Container& container : containers) {
        // dockerd would bring such a one back when it next starts.
        if (container.always_restarts) updates.push_back(sys::format("/containers/{}/update", container.id));
        kills.push_back(sys::format("/containers/{}/kill", container.id));
    }
    TRY(post_to_all(updates, R"({"RestartPolicy":{"Name":"unless-stopped"}})", deadline));
    return post_to_all(kills, "", deadline);
}

}  // namespace cleanstep::docker
