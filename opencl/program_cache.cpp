#include "opencl/program_cache.hpp"

#include <fmt/core.h>

#include <cstdlib>
#include <fstream>
#include <sstream>

#include "core/matrix/io/output_file.hpp"
#include "hornbeam/errors.hpp"

namespace hornbeam::detail::opencl {
namespace {

/// Empty if nothing is to be cached.
std::filesystem::path cache_folder() {
    if (const char* named = std::getenv("HORNBEAM_OPENCL_CACHE")) return named;
    const char* caches = std::getenv("XDG_CACHE_HOME");
    if (caches != nullptr && *caches != '\0') return std::filesystem::path(caches) / "hornbeam";
    const char* home = std::getenv("HOME");
    return home != nullptr && *home != '\0' ? std::filesystem::path(home) / ".cache" / "hornbeam" : "";
}

std::string hash_of(std::string_view bytes) {
    return fmt::format("{:016x}", std::hash<std::string_view>{}(bytes));
}

}  // namespace

CachedBinary::CachedBinary(const DeviceFacts& device, std::string_view program) : path_(cache_folder()) {
    if (has_place()) path_ = path_ / hash_of(device.name + device.driver) / hash_of(program);
}

/// A file starts with the hash of the rest, since a driver may crash on a damaged binary.
std::string CachedBinary::read() const {
    std::ifstream file(path_, std::ios::binary);
    std::string hash;
    std::getline(file, hash);
    const std::string binary = (std::ostringstream() << file.rdbuf()).str();
    return hash == hash_of(binary) ? binary : "";
}

void CachedBinary::write(std::string_view binary) const {
    std::error_code ignored;
    std::filesystem::create_directories(path_.parent_path(), ignored);
    try {
        io::OutputFile file(path_);
        file.write(hash_of(binary) + '\n');
        file.write(binary);
        file.commit();
    } catch (const Error&) {
        // The next process compiles it again.
    }
}

}  // namespace hornbeam::detail::opencl
