#include "opencl/device.hpp"

#include <fmt/core.h>

#include "gpu/gateway.hpp"
#include "opencl/queue.hpp"

namespace hornbeam::detail::opencl {
namespace {

int device_count() { return static_cast<int>(all_devices().size()); }

const DeviceFacts& checked(const DeviceFacts& device) {
    if (!device.lacks.empty())
        throw DeviceError(fmt::format("the {} cannot serve, since it lacks {}", device.name, device.lacks));
    return device;
}

int gpu_count() {
    const auto serving = std::ranges::count_if(
        all_devices(), [](const DeviceFacts& device) { return device.is_gpu && device.lacks.empty(); });
    const auto first = std::ranges::find_if(all_devices(), &DeviceFacts::is_gpu);
    if (first != all_devices().end()) checked(*first);
    return static_cast<int>(serving);
}

std::unique_ptr<Queue> own_queue(int number) {
    if (device_count() == 0) throw DeviceError("no OpenCL driver is installed, or none has found a device");
    if (number >= device_count()) {
        throw DeviceError(
            fmt::format("there is no device opencl:{}; this machine shows {}", number, device_count()));
    }
    const DeviceFacts& device = checked(all_devices()[number]);
    std::shared_ptr<Context> context = Context::of(device);
    cl_int status = CL_SUCCESS;
    cl::CommandQueue queue(
        clCreateCommandQueueWithProperties(context->handle()(), device.handle, nullptr, &status));
    check(status, "creating a queue");
    return std::make_unique<Queue>(std::move(context), std::move(queue));
}

std::unique_ptr<Queue> callers_queue(void* stream) {
    if (stream == nullptr)
        throw InvalidInput("the stream of an opencl executor must be a queue, but is null");
    require_unforked();
    cl::CommandQueue queue(static_cast<cl_command_queue>(stream), true);
    if ((queue.getInfo<CL_QUEUE_PROPERTIES>() & CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE) != 0)
        throw InvalidInput("the queue of an opencl executor must run in order");
    return std::make_unique<Queue>(
        Context::of(queue.getInfo<CL_QUEUE_CONTEXT>(), checked(facts_of(queue.getInfo<CL_QUEUE_DEVICE>()()))),
        queue);
}

std::shared_ptr<Backend> make_backend(int device, const ExecutorOptions& options,
                                      std::shared_ptr<Backend> master) {
    return std::make_shared<Device>(options.stream ? callers_queue(*options.stream) : own_queue(device),
                                    options, std::move(master));
}

/// OpenCL has no query for this, but a buffer knows whether it lies on shared virtual memory.
bool is_shared_virtual_memory(const cl::Context& context, const void* pointer) {
    cl_int status = CL_SUCCESS;
    const cl::Buffer buffer(context, CL_MEM_READ_ONLY | CL_MEM_USE_HOST_PTR, std::size_t{1},
                            const_cast<void*>(pointer), &status);
    return status == CL_SUCCESS && buffer.getInfo<CL_MEM_USES_SVM_POINTER>() == CL_TRUE;
}

void copy_on(const cl::CommandQueue& queue, void* to, const void* from, Index bytes, cl_bool waits) {
    if (bytes > 0 && to != from) {
        check(clEnqueueSVMMemcpy(queue(), waits, to, from, bytes, 0, nullptr, nullptr),
              "a copy on the OpenCL device");
    }
}

}  // namespace

Device::Device(std::unique_ptr<Queue> queue, const ExecutorOptions& options, std::shared_ptr<Backend> master)
    : GridBackend("opencl", options, queue->device().hardware, std::move(master)), queue_(std::move(queue)) {
    const DeviceFacts& device = queue_->device();
    const auto number =
        std::ranges::find(all_devices(), device.handle, &DeviceFacts::handle) - all_devices().begin();
    add_to_description(fmt::format("opencl:{}: {}, {}, driver {}, {} GiB", number, device.name,
                                   device.is_gpu ? "GPU" : "CPU", device.driver, total_memory() >> 30));
    install_kernels(kernel_table(), *this);
    void* scratch = queue_->allocate(scratch_bytes, 0);
    if (scratch == nullptr) throw OutOfMemory(fmt::format("the {} has no memory left", device.name));
    use_as_scratch(scratch);
    Device::zero(sum_scratch().arrivals, arrival_bytes);
}

Device::~Device() {
    if (!runtime_is_alive()) std::ignore = queue_.release();
}

MemorySpace Device::space() const { return queue_->space(); }

Tuning Device::tuning() const {
    Tuning tuning = gpu_tuning();
    // The host makes the factors, on a few cores.
    const Tuning on_host = masters_tuning();
    tuning.single_precision_intensity = on_host.single_precision_intensity;
    tuning.suits_deep_trees = on_host.suits_deep_trees;
    tuning.speeds.seconds_per_multiply_add = on_host.speeds.seconds_per_multiply_add / 8;
    if (queue_->device().argument_bytes < 4096) tuning.widest_band = few_band_terms;
    return tuning;
}

void* Device::stream() const { return queue_->handle()(); }

void Device::synchronize() { check(queue_->handle().finish(), "work on the OpenCL device"); }

void Device::release_memory() { queue_->trim(); }

void* Device::acquire(Index bytes) {
    void* memory = queue_->allocate(bytes, memory_left() + memory_in_use());
    if (memory != nullptr) ++allocations_;
    return memory;
}

void Device::release(void* memory, Index bytes) noexcept {
    // Keep up to this much, so that a loop over small systems neither waits nor allocates again.
    constexpr Index most_idle_bytes = Index{64} << 20;
    if (!runtime_is_alive()) return;
    try {
        queue_->give_back(memory, bytes);
        if (--allocations_ == 0) queue_->trim(most_idle_bytes);
    } catch (const std::exception&) {
        // The device is lost, and with it all that was to be freed.
    }
}

std::shared_ptr<void> Device::admit(const void* pointer) {
    const std::shared_ptr<Context>& context = queue_->context();
    if (context->reaches(pointer)) return {};
    if (!is_shared_virtual_memory(context->handle(), pointer)) {
        throw WrongMemory(
            "this pointer is not to shared virtual memory of the opencl executor's context; "
            "view host memory on exec.master(), and use clone(exec, ...) for a copy on the device");
    }
    context->add_reachable(pointer, 0);
    return {nullptr, [context, pointer](void*) {
                if (runtime_is_alive()) context->remove_reachable(pointer, 0);
            }};
}

void Device::zero(void* to, Index bytes) {
    // A driver may write one pattern in each work-item, so a wide one is many times quicker.
    const std::array<std::byte, 16> zeros{};
    const auto address = reinterpret_cast<std::uintptr_t>(to);
    const std::size_t width = std::size_t{1} << std::countr_zero(address | bytes | zeros.size());
    if (bytes > 0) {
        check(clEnqueueSVMMemFill(queue_->handle()(), to, zeros.data(), width, bytes, 0, nullptr, nullptr),
              "clearing memory on the OpenCL device");
    }
}

void Device::copy(void* to, const void* from, Index bytes) {
    copy_on(queue_->handle(), to, from, bytes, CL_FALSE);
}

void Device::upload(void* to, const void* from_host, Index bytes) {
    copy_on(queue_->handle(), to, from_host, bytes, CL_TRUE);
}

void Device::download(void* to_host, const void* from, Index bytes) {
    copy_on(queue_->handle(), to_host, from, bytes, CL_TRUE);
}

void Device::launch(const void* kernel, LaunchShape shape, std::span<const Argument> arguments) const {
    queue_->context()->launch(queue_->handle(), kernel, shape, arguments);
}

}  // namespace hornbeam::detail::opencl

const hornbeam::detail::Gateway hornbeam_opencl_gateway{hornbeam::detail::opencl::device_count,
                                                        hornbeam::detail::opencl::gpu_count,
                                                        hornbeam::detail::opencl::make_backend};
