#pragma once

#include <string>
#include <vector>

namespace hornbeam::bench {

inline constexpr int corners = 8;

/// The cells along a side of a generated problem.
inline int side_of(const std::string& spec) { return std::stoi(spec.substr(spec.rfind(':') + 1)); }

/// The mesh of `elasticity:side`, whose nodes at x = 0 are clamped. Bit k of a corner's number is its place
/// along axis k.
inline std::vector<int> hexahedra(int side) {
    std::vector<int> nodes;
    for (int element = 0; element < side * side * side; ++element) {
        for (int corner = 0; corner < corners; ++corner) {
            const int x = element % side + corner % 2;
            const int y = element / side % side + corner / 2 % 2;
            const int z = element / side / side + corner / 4;
            nodes.push_back(x == 0 ? -1 : x - 1 + side * (y + (side + 1) * z));
        }
    }
    return nodes;
}

}  // namespace hornbeam::bench
