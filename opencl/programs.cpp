#include "opencl/programs.hpp"

#include <fmt/core.h>
#include <zlib.h>

#include <cstdlib>
#include <unordered_map>

#include "hornbeam/errors.hpp"

namespace hornbeam::detail::opencl {
namespace {

/// A file's bundle, which tools/compile_kernels.py writes, is a run of these. Each is followed by its name
/// and its compressed programs. The last has no name.
struct Record {
    std::uint32_t name_bytes;
    std::array<std::uint32_t, 2> compressed_bytes;  ///< For each Format.
    std::array<std::uint32_t, 2> bytes;
};

struct Registered {
    const char* bundle;
    const char* name;
};

/// It is filled while this library loads, and only read afterwards. It is never freed, for solves at exit.
std::unordered_map<const void*, Registered>& registry() {
    static auto& kernels = *new std::unordered_map<const void*, Registered>;
    return kernels;
}

}  // namespace

bool has_ptx() { return HORNBEAM_WITH_PTX != 0; }

std::string_view name_of(const void* kernel) { return registry().at(kernel).name; }

std::string program_of(const void* kernel, Format format) {
    const std::string_view name = name_of(kernel);
    const auto which = static_cast<std::size_t>(format);
    for (const char* next = registry().at(kernel).bundle;;) {
        Record record{};
        std::memcpy(&record, next, sizeof(record));
        if (record.name_bytes == 0) break;
        const std::string_view found(next + sizeof(record), record.name_bytes);
        const char* programs = found.data() + found.size();
        next = programs + record.compressed_bytes[0] + record.compressed_bytes[1];
        if (found != name) continue;

        std::string program(record.bytes[which], '\0');
        uLongf bytes = program.size();
        const char* compressed = programs + (which == 0 ? 0 : record.compressed_bytes[0]);
        if (uncompress(reinterpret_cast<Bytef*>(program.data()), &bytes,
                       reinterpret_cast<const Bytef*>(compressed), record.compressed_bytes[which]) == Z_OK)
            return program;
    }
    throw DeviceError(fmt::format("this build of Hornbeam has no whole program for the kernel {}", name));
}

}  // namespace hornbeam::detail::opencl

// The code that clang makes for the host calls these as it loads. They are not exported, so a process may
// have a real HIP too. NOLINTBEGIN(bugprone-reserved-identifier,readability-identifier-naming)
extern "C" {

struct BundleWrapper {
    int magic;
    int version;
    const char* bundle;
};

BundleWrapper* __hipRegisterFatBinary(BundleWrapper* wrapper) { return wrapper; }
void __hipUnregisterFatBinary(BundleWrapper* /*wrapper*/) {}

/// Its other arguments are of no use here.
int __hipRegisterFunction(BundleWrapper* wrapper, const void* kernel, const char* name) {
    hornbeam::detail::opencl::registry().try_emplace(kernel, wrapper->bundle, name);
    return 0;
}

// Only a launch with <<< >>> would reach these two.
void __hipPopCallConfiguration() { std::abort(); }
void hipLaunchKernel() { std::abort(); }
}
// NOLINTEND(bugprone-reserved-identifier,readability-identifier-naming)
