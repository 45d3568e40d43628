#include "opencl/survey.hpp"

#include <fmt/format.h>

#include <csignal>
#include <cstdlib>

#include "opencl/programs.hpp"

namespace hornbeam::detail::opencl {
namespace {

/// A device of an older version does not know all questions, and then has none of what is asked for.
template <class Value>
Value ask(const cl::Device& device, cl_device_info question) {
    Value value{};
    return device.getInfo(question, &value) == CL_SUCCESS ? value : Value{};
}

bool mentions(const cl::Device& device, cl_device_info question, std::string_view word) {
    return ask<std::string>(device, question).find(word) != std::string::npos;
}

std::string what_it_lacks(const cl::Device& device, Format format) {
    std::vector<std::string_view> lacks;
    const auto need = [&](bool has, std::string_view what) {
        if (!has) lacks.push_back(what);
    };
    need(ask<cl_device_fp_config>(device, CL_DEVICE_DOUBLE_FP_CONFIG) != 0, "double precision");
    need(ask<cl_device_svm_capabilities>(device, CL_DEVICE_SVM_CAPABILITIES) != 0, "shared virtual memory");
    if (format == Format::ptx) {
        need(has_ptx(), "programs in this build, which found no CUDA Toolkit to make PTX with");
        need(ask<cl_uint>(device, CL_DEVICE_COMPUTE_CAPABILITY_MAJOR_NV) >= 7, "sm_70 (Volta) or later");
    } else {
        need(mentions(device, CL_DEVICE_IL_VERSION, "SPIR-V_1.2"), "support for programs in SPIR-V 1.2");
        // Only OpenCL 3 may lack it, and older versions do not know the question.
        cl_bool is_generic = CL_TRUE;
        device.getInfo(CL_DEVICE_GENERIC_ADDRESS_SPACE_SUPPORT, &is_generic);
        need(is_generic == CL_TRUE, "the generic address space");
        need(mentions(device, CL_DEVICE_EXTENSIONS, "cl_khr_int64_extended_atomics"), "64-bit atomics");
    }
    need(ask<cl_uint>(device, CL_DEVICE_ADDRESS_BITS) == 64, "64-bit addresses");
    need(ask<std::size_t>(device, CL_DEVICE_MAX_WORK_GROUP_SIZE) >= block_size, "work-groups of 256");
    need(ask<cl_ulong>(device, CL_DEVICE_LOCAL_MEM_SIZE) >= least_shared_bytes, "32 KiB of local memory");
    return fmt::to_string(fmt::join(lacks, ", and "));
}

Hardware hardware_of(const cl::Device& device, bool is_gpu, Format format) {
    // A CPU's compute units are its threads, which must not change a result. Many blocks keep each
    // work-item's loop short, and so within the cache.
    constexpr int cpu_units = 64;
    const int units =
        is_gpu ? static_cast<int>(ask<cl_uint>(device, CL_DEVICE_MAX_COMPUTE_UNITS)) : cpu_units;
    const auto uuid = ask<std::array<char, CL_UUID_SIZE_KHR>>(device, CL_DEVICE_UUID_KHR);
    const bool is_known = is_gpu && uuid != decltype(uuid){};
    return {.multiprocessors = units,
            .resident_blocks = units * (is_gpu ? 8 : 32),
            .widest_team = format == Format::ptx ? warp_size : 1,
            .total_memory = static_cast<Index>(ask<cl_ulong>(device, CL_DEVICE_GLOBAL_MEM_SIZE)),
            .id = is_known ? std::hash<std::string_view>{}({uuid.data(), uuid.size()}) << 1U : 0};
}

/// A driver that brings LLVM replaces the program's signal handlers as it starts. This puts them back.
class KeptSignalHandlers {
public:
    KeptSignalHandlers() {
        for (int signal = 1; signal <= SIGSYS; ++signal) sigaction(signal, nullptr, &actions_[signal]);
    }
    KeptSignalHandlers(const KeptSignalHandlers&) = delete;
    KeptSignalHandlers& operator=(const KeptSignalHandlers&) = delete;
    ~KeptSignalHandlers() {
        for (int signal = 1; signal <= SIGSYS; ++signal) sigaction(signal, &actions_[signal], nullptr);
    }

private:
    std::array<struct sigaction, SIGSYS + 1> actions_{};
};

/// The loader that comes with CUDA cuts the environment's list of drivers up in place. A child process would
/// then see only the first, so the list is put back.
std::vector<cl::Platform> find_platforms() {
    char* drivers = std::getenv("OCL_ICD_FILENAMES");
    const std::string whole = drivers != nullptr ? drivers : "";
    std::vector<cl::Platform> platforms;
    cl::Platform::get(&platforms);
    if (drivers != nullptr && whole != drivers) std::ranges::copy(whole, drivers);
    return platforms;
}

std::vector<DeviceFacts> find_devices() {
    const KeptSignalHandlers kept;
    // Having no platform, or no device on one, is reported as an error too, and leaves the list empty.
    std::vector<DeviceFacts> found;
    for (const cl::Platform& platform : find_platforms()) {
        std::vector<cl::Device> devices;
        platform.getDevices(CL_DEVICE_TYPE_ALL, &devices);
        for (const cl::Device& device : devices) found.push_back(facts_of(device()));
    }
    watch_runtime();
    std::ranges::stable_sort(found, {}, [](const DeviceFacts& device) {
        return std::pair(!device.lacks.empty(), !device.is_gpu);
    });
    return found;
}

}  // namespace

DeviceFacts facts_of(cl_device_id handle) {
    const cl::Device device(handle, true);
    const std::string platform =
        cl::Platform(ask<cl_platform_id>(device, CL_DEVICE_PLATFORM)).getInfo<CL_PLATFORM_NAME>();
    const bool is_gpu = (ask<cl_device_type>(device, CL_DEVICE_TYPE) & CL_DEVICE_TYPE_GPU) != 0;
    // PoCL also answers for an NVIDIA GPU, but takes no PTX.
    const Format format = platform == "NVIDIA CUDA" ? Format::ptx : Format::spirv;
    return {.handle = handle,
            .name = fmt::format("{} ({})", ask<std::string>(device, CL_DEVICE_NAME), platform),
            .driver = ask<std::string>(device, CL_DRIVER_VERSION),
            .is_gpu = is_gpu,
            .format = format,
            .hardware = hardware_of(device, is_gpu, format),
            .largest_allocation = static_cast<Index>(ask<cl_ulong>(device, CL_DEVICE_MAX_MEM_ALLOC_SIZE)),
            .argument_bytes = ask<std::size_t>(device, CL_DEVICE_MAX_PARAMETER_SIZE),
            .lacks = what_it_lacks(device, format)};
}

const std::vector<DeviceFacts>& all_devices() {
    require_unforked();
    // It is never freed, since an executor may be made while the program exits.
    static const auto& devices = *new auto(find_devices());
    return devices;
}

}  // namespace hornbeam::detail::opencl
