#pragma once

#include <filesystem>

#include "opencl/survey.hpp"

namespace hornbeam::detail::opencl {

/// The file that keeps what a driver has compiled of one program. The cache only saves time, so a file that
/// is damaged or cannot be written is passed over.
class CachedBinary {
public:
    CachedBinary(const DeviceFacts& device, std::string_view program);

    /// Empty if there is none.
    [[nodiscard]] std::string read() const;
    void write(std::string_view binary) const;
    [[nodiscard]] bool has_place() const { return !path_.empty(); }

private:
    std::filesystem::path path_;
};

}  // namespace hornbeam::detail::opencl
