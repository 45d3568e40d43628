#pragma once

#include <sys/types.h>

#include <optional>
#include <string>
#include <vector>

namespace hornbeam::bench {

/// A program whose standard input and output lead here. Its errors go where this program's do.
class ChildProcess {
public:
    /// Throws std::system_error if it cannot be started.
    explicit ChildProcess(std::vector<std::string> command);
    ChildProcess(const ChildProcess&) = delete;
    ChildProcess& operator=(const ChildProcess&) = delete;

    /// Ends the program's input, and waits for it to leave.
    ~ChildProcess();

    /// Throws std::system_error if the program has left.
    void write(const std::string& text) const;

    /// Waits for a line. There is none once the program has left.
    [[nodiscard]] std::optional<std::string> read_line() const;

private:
    pid_t id_ = 0;
    int channel_ = -1;
};

}  // namespace hornbeam::bench
