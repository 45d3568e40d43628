#include "benchmark/peers/child_process.hpp"

#include <spawn.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <system_error>

namespace hornbeam::bench {

ChildProcess::ChildProcess(std::vector<std::string> command) {
    std::vector<char*> arguments;
    arguments.reserve(command.size() + 1);
    for (std::string& word : command) arguments.push_back(word.data());
    arguments.push_back(nullptr);

    // Unlike a pipe, a socket can be written without a SIGPIPE if the child has died.
    std::array<int, 2> ends{};
    if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends.data()) != 0) {
        throw std::system_error(errno, std::generic_category(), "socketpair");
    }
    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    posix_spawn_file_actions_adddup2(&actions, ends[1], STDIN_FILENO);
    posix_spawn_file_actions_adddup2(&actions, ends[1], STDOUT_FILENO);
    const int error = posix_spawnp(&id_, arguments.front(), &actions, nullptr, arguments.data(), environ);
    posix_spawn_file_actions_destroy(&actions);
    close(ends[1]);
    channel_ = ends[0];
    if (error != 0) {
        close(channel_);
        throw std::system_error(error, std::generic_category(), "cannot start " + command.front());
    }
}

ChildProcess::~ChildProcess() {
    shutdown(channel_, SHUT_WR);
    while (read_line()) continue;
    close(channel_);
    waitpid(id_, nullptr, 0);
}

void ChildProcess::write(const std::string& text) const {
    if (send(channel_, text.data(), text.size(), MSG_NOSIGNAL) != std::ssize(text)) {
        throw std::system_error(errno, std::generic_category(), "cannot write to the peer's program");
    }
}

std::optional<std::string> ChildProcess::read_line() const {
    std::string line;
    for (char letter = 0; recv(channel_, &letter, 1, 0) == 1; line += letter) {
        if (letter == '\n') return line;
    }
    return std::nullopt;
}

}  // namespace hornbeam::bench
