#include "cuda/device.hpp"

#include <fmt/core.h>
#include <nvtx3/nvToolsExt.h>

#include <algorithm>
#include <array>

#include "core/runtime/environment.hpp"
#include "cuda/direct/factors.hpp"
#include "cuda/graph.hpp"
#include "cuda/vendors.hpp"
#include "gpu/gateway.hpp"

namespace hornbeam::detail::cuda {
namespace {

std::string version_text(int version) { return fmt::format("{}.{}", version / 1000, version % 1000 / 10); }

/// For debugging tools, some of which fail on a graph with a WHILE node.
bool environment_allows_graphs() {
    constexpr std::array<std::string_view, 2> choices{"0", "1"};
    return choice_from_environment("HORNBEAM_CUDA_GRAPHS", choices) == "1";
}

/// This starts CUDA.
cudaError_t count_devices(int& count) {
    require_unforked();
    const cudaError_t status = cudaGetDeviceCount(&count);
    if (status == cudaSuccess) watch_for_forks();
    return status;
}

void require_device(int device) {
    int count = 0;
    const cudaError_t status = count_devices(count);
    if (status == cudaErrorInsufficientDriver) {
        cudaGetLastError();
        int driver = 0;
        cudaDriverGetVersion(&driver);
        if (driver == 0) throw DeviceError("no NVIDIA driver is installed, so there is no CUDA GPU to use");
        throw DeviceError(
            fmt::format("the NVIDIA driver serves CUDA {}, but this build needs {}; update the driver",
                        version_text(driver), version_text(CUDART_VERSION)));
    }
    check(status, "looking for a CUDA GPU");
    if (device >= count)
        throw DeviceError(fmt::format("there is no GPU cuda:{}; this machine shows {}", device, count));
}

std::string name_of(const cudaDeviceProp& properties) {
    return fmt::format("{}, sm_{}{}", &properties.name[0], properties.major, properties.minor);
}

Hardware hardware_of(const cudaDeviceProp& properties) {
    return {.multiprocessors = properties.multiProcessorCount,
            .resident_blocks =
                properties.multiProcessorCount * (properties.maxThreadsPerMultiProcessor / block_size),
            .widest_team = warp_size,
            .total_memory = static_cast<Index>(properties.totalGlobalMem),
            .id = std::hash<std::string_view>{}({&properties.uuid.bytes[0], sizeof(properties.uuid)}) | 1U};
}

/// A pool of its own, since the settings of the default pool belong to the application.
Owned<cudaMemPool_t, cudaMemPoolDestroy> make_pool(int device) {
    cudaMemPoolProps properties{};
    properties.allocType = cudaMemAllocationTypePinned;
    properties.location.type = cudaMemLocationTypeDevice;
    properties.location.id = device;
    cudaMemPool_t handle = nullptr;
    check(cudaMemPoolCreate(&handle, &properties), "creating a CUDA memory pool");
    Owned<cudaMemPool_t, cudaMemPoolDestroy> pool(handle);
    std::uint64_t keep_all = ~std::uint64_t{0};
    check(cudaMemPoolSetAttribute(handle, cudaMemPoolAttrReleaseThreshold, &keep_all),
          "setting up a CUDA memory pool");
    return pool;
}

nvtxDomainHandle_t nvtx_domain() {
    static nvtxDomainHandle_t domain = nvtxDomainCreateA("hornbeam");
    return domain;
}

int device_count() {
    int count = 0;
    if (count_devices(count) == cudaSuccess) return count;
    cudaGetLastError();
    return 0;
}

std::shared_ptr<Backend> make_backend(int device, const ExecutorOptions& options,
                                      std::shared_ptr<Backend> master) {
    require_device(device);
    cudaDeviceProp properties{};
    check(cudaGetDeviceProperties(&properties, device), "reading the GPU's properties");
    // Rows that depend on each other may share a warp, which needs Volta's independent thread scheduling.
    if (properties.major < 7) {
        throw DeviceError(fmt::format("the {}, is too old: the cuda executor needs sm_70 (Volta) or later",
                                      name_of(properties)));
    }
    // The runtime then holds the context between our calls.
    check(cudaInitDevice(device, 0, 0), "starting CUDA");
    const OnDevice current(device);
    return std::make_shared<Device>(device, properties, options, std::move(master));
}

}  // namespace

Device::Device(int device, const cudaDeviceProp& properties, const ExecutorOptions& options,
               std::shared_ptr<Backend> master)
    : GridBackend("cuda", options, hardware_of(properties), std::move(master)),
      device_(device),
      uses_graphs_(environment_allows_graphs()),
      most_shared_bytes_(static_cast<int>(properties.sharedMemPerBlockOptin)),
      transfer_(this->master()) {
    const std::string name = name_of(properties);
    if (!has_code_for_current_device()) {
        throw DeviceError(
            fmt::format("this build has no code for the {}; build with -DCMAKE_CUDA_ARCHITECTURES={}{}", name,
                        properties.major, properties.minor));
    }
    // Data-centre GPUs, which have the minor version 0, multiply matrices as fast in double precision as in
    // single.
    has_fast_doubles_ = properties.minor == 0 && properties.major <= 10;
    add_to_description(fmt::format("cuda:{}: {}, {} multiprocessors, {} GiB", device, name, multiprocessors(),
                                   total_memory() >> 30));

    if (options.stream) {
        stream_ = static_cast<cudaStream_t>(*options.stream);
        // cudaStreamPerThread means a different stream in each thread. The legacy stream is ordered with all
        // of them.
        if (stream_ == cudaStreamPerThread) stream_ = cudaStreamLegacy;
    } else {
        own_stream_ = make_stream(cudaStreamDefault);
        stream_ = own_stream_.get();
    }
    pool_ = make_pool(device);
    vendors_ = std::make_unique<Vendors>(*this);
    install_kernels(kernel_table(), *this);
    install_direct(kernel_table(), *this, total_memory());

    void* scratch = nullptr;
    check(cudaMallocFromPoolAsync(&scratch, scratch_bytes, pool_.get(), stream_), "allocating on the GPU");
    use_as_scratch(scratch);
    check(cudaMemsetAsync(sum_scratch().arrivals, 0, arrival_bytes, stream_), "clearing GPU memory");
}

Device::~Device() {
    clean_up_on(device_, [&] {
        cudaFreeAsync(sum_scratch().parts, stream_);
        cudaStreamSynchronize(stream_);  // a transfer may still be reading its pinned buffers
    });
}

Tuning Device::tuning() const {
    Tuning tuning = gpu_tuning();
    if (!has_fast_doubles_) {
        tuning.speeds.seconds_per_byte = 1 / 4e11;
        tuning.single_precision_intensity = 50;
    }
    return tuning;
}

cudaStream_t Device::queue() const { return recording_stream(*this).value_or(stream_); }

int Device::blocks_at_once(const void* kernel) {
    require_unforked();  // a thread of the parent may have held the lock
    const std::scoped_lock lock(occupancy_mutex_);
    int& per_multiprocessor = occupancy_[kernel];
    if (per_multiprocessor == 0) {
        const OnDevice current(device_);
        check(cudaOccupancyMaxActiveBlocksPerMultiprocessor(&per_multiprocessor, kernel, block_size, 0),
              "sizing a launch");
    }
    return std::clamp(per_multiprocessor * multiprocessors(), 1, SumScratch::most_blocks);
}

void Device::allow_most_shared(const void* kernel) const {
    const OnDevice current(device_);
    check(cudaFuncSetAttribute(kernel, cudaFuncAttributeMaxDynamicSharedMemorySize, most_shared_bytes_),
          "asking for shared memory");
}

void Device::synchronize() {
    const OnDevice current(device_);
    check(cudaStreamSynchronize(queue()), "work on the GPU");
}

void Device::release_memory() {
    const OnDevice current(device_);
    synchronize();
    check(cudaMemPoolTrimTo(pool_.get(), 0), "releasing GPU memory");
}

std::shared_ptr<void> Device::borrow_for_messages(Index bytes, bool on_device) {
    const OnDevice current(device_);
    return message_memory_.borrow(bytes, on_device);
}

void* Device::acquire(Index bytes) {
    if (bytes > total_memory()) return nullptr;
    const OnDevice current(device_);
    // The pool's cached memory may be too fragmented, so after a failure trim the pool and retry.
    for (int attempt = 0; attempt < 2; ++attempt) {
        void* memory = nullptr;
        const cudaError_t status = cudaMallocFromPoolAsync(&memory, bytes, pool_.get(), stream_);
        if (status != cudaErrorMemoryAllocation) {
            check(status, "allocating on the GPU");
            ++allocations_;
            return memory;
        }
        cudaGetLastError();
        release_memory();
    }
    return nullptr;
}

void Device::release(void* memory, Index /*bytes*/) noexcept {
    clean_up_on(device_, [&] {
        cudaFreeAsync(memory, stream_);
        if (--allocations_ == 0) shrink_idle_pool();
    });
}

void Device::shrink_idle_pool() {
    // Keep up to this much, so that a loop over small systems neither synchronises nor maps memory again.
    constexpr std::uint64_t most_idle_bytes = std::uint64_t{64} << 20U;
    std::uint64_t reserved = 0;
    check(cudaMemPoolGetAttribute(pool_.get(), cudaMemPoolAttrReservedMemCurrent, &reserved),
          "asking for a CUDA memory pool's size");
    if (reserved > most_idle_bytes) release_memory();
}

std::shared_ptr<void> Device::pin(void* memory, Index bytes) {
    const OnDevice current(device_);
    if (cudaHostRegister(memory, bytes, cudaHostRegisterDefault) != cudaSuccess) {
        cudaGetLastError();
        return {};
    }
    return {memory,
            [device = device_](void* pinned) { clean_up_on(device, [&] { cudaHostUnregister(pinned); }); }};
}

std::shared_ptr<void> Device::admit(const void* pointer) {
    const OnDevice current(device_);
    cudaPointerAttributes attributes{};
    check(cudaPointerGetAttributes(&attributes, pointer), "asking where a pointer lies");
    if (attributes.type == cudaMemoryTypeManaged) return {};
    if (attributes.type != cudaMemoryTypeDevice) {
        throw WrongMemory(
            "this pointer is to host memory, but the view names the cuda executor; "
            "view it on exec.master(), and use clone(exec, ...) for a copy on the GPU");
    }
    if (attributes.device != device_) {
        throw WrongMemory(
            fmt::format("this pointer is to the memory of cuda:{0}, but the view names cuda:{1}; "
                        "view it on make_executor(\"cuda:{0}\"), and clone it",
                        attributes.device, device_));
    }
    return {};
}

void Device::zero(void* to, Index bytes) {
    const OnDevice current(device_);
    check(cudaMemsetAsync(to, 0, bytes, queue()), "clearing GPU memory");
}

void Device::copy(void* to, const void* from, Index bytes) {
    const OnDevice current(device_);
    check(cudaMemcpyAsync(to, from, bytes, cudaMemcpyDefault, queue()), "a copy on the GPU");
}

void Device::upload(void* to, const void* from_host, Index bytes) {
    const OnDevice current(device_);
    transfer_.upload(to, from_host, bytes, queue());
}

void Device::download(void* to_host, const void* from, Index bytes) {
    const OnDevice current(device_);
    transfer_.download(to_host, from, bytes, queue());
}

bool Device::is_recording() const { return recording_stream(*this).has_value(); }

void Device::push_label(const char* name) const {
    nvtxEventAttributes_t range{};
    range.version = NVTX_VERSION;
    range.size = NVTX_EVENT_ATTRIB_STRUCT_SIZE;
    range.messageType = NVTX_MESSAGE_TYPE_ASCII;
    range.message.ascii = name;
    nvtxDomainRangePushEx(nvtx_domain(), &range);
}

void Device::pop_label() const { nvtxDomainRangePop(nvtx_domain()); }

void Device::call(const std::function<void()>& callback) {
    const OnDevice current(device_);
    // Clear any error that the application left unread, so that only the callback's own errors are reported.
    cudaGetLastError();
    callback();
    check(cudaPeekAtLastError(), "a launch in an operator's callback");
}

}  // namespace hornbeam::detail::cuda

const hornbeam::detail::Gateway hornbeam_cuda_gateway{hornbeam::detail::cuda::device_count,
                                                      hornbeam::detail::cuda::device_count,
                                                      hornbeam::detail::cuda::make_backend};
