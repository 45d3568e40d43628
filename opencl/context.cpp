#include "opencl/context.hpp"

#include <fmt/core.h>

#include <map>

#include "hornbeam/errors.hpp"
#include "opencl/program_cache.hpp"
#include "opencl/programs.hpp"

namespace hornbeam::detail::opencl {
namespace {

struct Contexts {
    std::recursive_mutex mutex;
    std::map<cl_device_id, std::shared_ptr<Context>> own;
    std::map<std::pair<cl_context, cl_device_id>, std::weak_ptr<Context>> all;
};

/// It is never freed, since at exit the drivers may have gone first.
Contexts& contexts() {
    static auto& known = *new Contexts;
    return known;
}

}  // namespace

std::shared_ptr<Context> Context::of(const DeviceFacts& device) {
    const std::scoped_lock lock(contexts().mutex);
    std::shared_ptr<Context>& own = contexts().own[device.handle];
    if (!own) {
        cl_int status = CL_SUCCESS;
        const cl::Context handle(cl::Device(device.handle, true), nullptr, nullptr, nullptr, &status);
        check(status, "starting the " + device.name);
        own = of(handle, device);
    }
    return own;
}

std::shared_ptr<Context> Context::of(const cl::Context& handle, const DeviceFacts& device) {
    const std::scoped_lock lock(contexts().mutex);
    std::erase_if(contexts().all, [](const auto& known) { return known.second.expired(); });
    std::weak_ptr<Context>& known = contexts().all[{handle(), device.handle}];
    std::shared_ptr<Context> context = known.lock();
    if (!context) known = context = std::make_shared<Context>(handle, device);
    return context;
}

void Context::add_reachable(const void* memory, Index bytes) {
    const std::scoped_lock lock(mutex_);
    reachable_.emplace(static_cast<const std::byte*>(memory), bytes);
    ++revision_;
}

void Context::remove_reachable(const void* memory, Index bytes) {
    const std::scoped_lock lock(mutex_);
    reachable_.erase(reachable_.find({static_cast<const std::byte*>(memory), bytes}));
    ++revision_;
}

bool Context::reaches(const void* pointer) const {
    const std::scoped_lock lock(mutex_);
    return std::ranges::any_of(reachable_, [&](const auto& memory) {
        return std::less_equal<const void*>()(memory.first, pointer) &&
               std::less<const void*>()(pointer, memory.first + memory.second);
    });
}

cl::Program Context::from_binary(std::string_view binary, cl_int& status) const {
    const std::size_t bytes = binary.size();
    const auto* data = reinterpret_cast<const unsigned char*>(binary.data());
    return cl::Program(
        clCreateProgramWithBinary(handle_(), 1, &device_.handle, &bytes, &data, nullptr, &status));
}

cl::Program Context::build(const void* kernel) const {
    const cl::Device device(device_.handle, true);
    const std::string code = program_of(kernel, device_.format);
    const CachedBinary cached(device_, code);
    // NVIDIA's binary is the PTX itself, and its driver has a cache of its own.
    const bool is_ptx = device_.format == Format::ptx;
    cl_int status = CL_SUCCESS;
    if (const std::string binary = is_ptx ? "" : cached.read(); !binary.empty()) {
        cl::Program program = from_binary(binary, status);
        if (status == CL_SUCCESS && program.build(device) == CL_SUCCESS) return program;
    }

    cl::Program program =
        is_ptx ? from_binary(code, status)
               : cl::Program(clCreateProgramWithIL(handle_(), code.data(), code.size(), &status));
    check(status, "loading a kernel");
    if (status = program.build(device); status != CL_SUCCESS) {
        throw DeviceError(fmt::format("the {} cannot build a kernel (OpenCL error {}): {}\nThe kernel is {}",
                                      device_.name, status,
                                      program.getBuildInfo<CL_PROGRAM_BUILD_LOG>(device), name_of(kernel)));
    }
    if (is_ptx || !cached.has_place()) return program;
    // A context's other devices have empty binaries.
    for (const std::vector<unsigned char>& binary : program.getInfo<CL_PROGRAM_BINARIES>()) {
        if (!binary.empty()) cached.write({reinterpret_cast<const char*>(binary.data()), binary.size()});
    }
    return program;
}

cl::Kernel Context::make_kernel(const void* kernel, std::span<const Argument> arguments) const {
    // Not every driver checks this.
    std::size_t bytes = 0;
    for (const Argument& argument : arguments) bytes += argument.bytes;
    check(bytes > device_.argument_bytes ? CL_INVALID_ARG_SIZE : CL_SUCCESS, "passing a kernel's arguments");
    require_compiler();
    cl_int status = CL_SUCCESS;
    cl::Kernel made(build(kernel), entry_point, &status);
    watch_compiler();
    check(status, "creating a kernel");
    return made;
}

void Context::launch(const cl::CommandQueue& queue, const void* kernel, LaunchShape shape,
                     std::span<const Argument> arguments) {
    std::unique_lock lock(mutex_);
    Built& built = kernels_[kernel];
    if (built.kernel() == nullptr) {
        // Other threads go on launching meanwhile.
        lock.unlock();
        cl::Kernel made = make_kernel(kernel, arguments);
        lock.lock();
        if (built.kernel() == nullptr) built.kernel = std::move(made);
    }
    for (cl_uint k = 0; k < arguments.size(); ++k) {
        const auto [value, bytes, is_pointer] = arguments[k];
        // To PTX, a pointer is a number like any other.
        check(is_pointer && device_.format == Format::spirv
                  ? clSetKernelArgSVMPointer(built.kernel(), k, *static_cast<const void* const*>(value))
                  : built.kernel.setArg(k, bytes, value),
              "passing an argument to a kernel");
    }
    if (built.revision != revision_) {
        std::vector<void*> pointers;
        for (const auto& [memory, bytes] : reachable_) pointers.push_back(const_cast<std::byte*>(memory));
        check(built.kernel.setSVMPointers(pointers), "telling a kernel of its memory");
        built.revision = revision_;
    }
    check(queue.enqueueNDRangeKernel(built.kernel, cl::NullRange,
                                     {shape.blocks * shape.threads, shape.block_rows}, {shape.threads, 1}),
          "a kernel launch");
}

}  // namespace hornbeam::detail::opencl
