#pragma once

#include <functional>
#include <mutex>
#include <thread>

namespace cleanstep::relay {

// Copies all that dockerd sends to the client, untouched, on a thread of its own.
class Responses {
public:
    // Gets the status of a response before the client does, or 0 if there will be none.
    using Listener = std::function<void(unsigned status)>;

    Responses(int daemon, int client) : daemon_(daemon), client_(client), thread_([this] { copy(); }) {}

    // Waits until dockerd has no more to say, or the client is gone.
    ~Responses();

    // Call it before the request is passed on. Docker's clients read each response before they ask again.
    void await_next(Listener listener);

private:
    void copy();
    void tell(unsigned status);

    int daemon_;
    int client_;
    std::mutex mutex_;
    Listener listener_;
    bool has_ended_ = false;
    std::thread thread_;
};

// What one read takes at most.
inline constexpr size_t chunk_size = size_t{256} << 10;

}  // namespace cleanstep::relay
