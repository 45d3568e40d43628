#pragma once

#include <algorithm>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace hornbeam::bench {

/// What the command line asks for. An empty list leaves the choice to the suite.
struct Settings {
    std::vector<std::string> suites{"spmv", "step"};
    std::string executor = "auto";
    int threads = 0;
    std::vector<std::string> problems{};
    std::vector<std::string> implementations{};
    std::vector<std::string> methods{};
    std::optional<int> rounds{};
    bool products_only = false;
    bool json = false;
    std::string json_file{};

    [[nodiscard]] bool wants(std::string_view implementation) const {
        return implementations.empty() || std::ranges::count(implementations, implementation) > 0;
    }
};

}  // namespace hornbeam::bench
