#pragma once

#include <mutex>
#include <set>
#include <span>
#include <unordered_map>

#include "opencl/launch_shape.hpp"
#include "opencl/survey.hpp"

namespace hornbeam::detail::opencl {

/// What the executors on one context and device share: built kernels, and the memory that those may reach.
class Context {
public:
    /// The library's own, which lives as long as the process, as CUDA's primary context does.
    static std::shared_ptr<Context> of(const DeviceFacts& device);
    /// A caller's, which is let go with its last executor.
    static std::shared_ptr<Context> of(const cl::Context& handle, const DeviceFacts& device);

    Context(cl::Context handle, DeviceFacts device)
        : handle_(std::move(handle)), device_(std::move(device)) {}

    [[nodiscard]] const cl::Context& handle() const { return handle_; }
    [[nodiscard]] const DeviceFacts& device() const { return device_; }

    /// Kernels get most pointers inside structs, where a driver does not see them, so it must be told of each
    /// allocation. That costs time at every launch.
    void add_reachable(const void* memory, Index bytes);
    void remove_reachable(const void* memory, Index bytes);
    [[nodiscard]] bool reaches(const void* pointer) const;

    /// Builds the kernel at its first launch.
    void launch(const cl::CommandQueue& queue, const void* kernel, LaunchShape shape,
                std::span<const Argument> arguments);

private:
    struct Built {
        cl::Kernel kernel;
        Index revision = -1;  ///< Of the reachable memory that it has been told of.
    };

    [[nodiscard]] cl::Kernel make_kernel(const void* kernel, std::span<const Argument> arguments) const;
    [[nodiscard]] cl::Program build(const void* kernel) const;
    [[nodiscard]] cl::Program from_binary(std::string_view binary, cl_int& status) const;

    cl::Context handle_;
    DeviceFacts device_;
    mutable std::mutex mutex_;  ///< A kernel's arguments are its state, so it is held for a whole launch.
    std::unordered_map<const void*, Built> kernels_;
    std::multiset<std::pair<const std::byte*, Index>> reachable_;
    Index revision_ = 0;
};

}  // namespace hornbeam::detail::opencl
