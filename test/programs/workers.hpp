#pragma once

#include <sys/types.h>

#include <filesystem>
#include <fstream>
#include <string>
#include <vector>

namespace hornbeam::test {

/// The threads that the library has started in this process.
inline std::vector<pid_t> workers() {
    std::vector<pid_t> found;
    for (const auto& task : std::filesystem::directory_iterator("/proc/self/task")) {
        std::string name;
        std::ifstream(task.path() / "comm") >> name;
        if (name == "hornbeam") found.push_back(std::stoi(task.path().filename()));
    }
    return found;
}

}  // namespace hornbeam::test
