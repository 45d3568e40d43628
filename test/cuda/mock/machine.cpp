// A machine with two GPUs of sm_90 and one of sm_61, whose memory is the host's and which run no kernel. It
// keeps the rules of CUDA 12 on contexts: cudaSetDevice starts one, and so does any work in a thread that has
// none.

#include "test/cuda/mock/machine.hpp"

#include <cuda.h>
#include <cuda_runtime_api.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <map>
#include <vector>

struct CUctx_st {
    int device;
    bool started;
};

struct CUstream_st {
    std::vector<std::pair<cudaHostFn_t, void*>> queued;  ///< It runs only when someone waits.
};

struct CUmemPoolHandle_st {
    std::uint64_t used = 0;
    std::uint64_t reserved = 0;
};

namespace {

struct Allocation {
    std::size_t bytes;
    int device;
    cudaMemPool_t pool;
};

constexpr int gpus = 3;
constexpr std::size_t most_pools = 467;

std::array<CUctx_st, gpus> contexts{{{0, false}, {1, false}, {2, false}}};

thread_local int default_device = 0;
pid_t owner = 0;
int calls_after_fork = 0;
// Never destroyed, since executors may outlive main().
thread_local auto& stack = *new std::vector<CUcontext>;
auto& pools = *new std::vector<cudaMemPool_t>;
auto& allocations = *new std::map<std::uintptr_t, Allocation>;

template <class Work>
cudaError_t without_context(Work work) {
    if (owner == 0) owner = getpid();
    if (owner != getpid()) {
        ++calls_after_fork;
        return cudaErrorInitializationError;
    }
    work();
    return cudaSuccess;
}

template <class Work>
cudaError_t in_context(Work work) {
    return without_context([&] {
        if (stack.empty()) stack.push_back(&contexts.at(default_device));
        stack.back()->started = true;
        work();
    });
}

template <class Work>
CUresult in_driver(Work work) {
    return without_context(work) == cudaSuccess ? CUDA_SUCCESS : CUDA_ERROR_NOT_INITIALIZED;
}

void* allocate(std::size_t bytes, cudaMemPool_t pool) {
    void* memory = std::malloc(bytes);
    allocations[reinterpret_cast<std::uintptr_t>(memory)] = {bytes, stack.back()->device, pool};
    if (pool != nullptr) pool->reserved = std::max(pool->reserved, pool->used += bytes);
    return memory;
}

/// −1 for the host.
int device_of(std::uintptr_t address) {
    auto found = allocations.upper_bound(address);
    if (found == allocations.begin()) return -1;
    --found;
    return address - found->first < found->second.bytes ? found->second.device : -1;
}

void drain(cudaStream_t stream) {
    if (stream == nullptr || stream == cudaStreamLegacy || stream == cudaStreamPerThread) return;
    for (const auto& [function, data] : stream->queued) function(data);
    stream->queued.clear();
}

}  // namespace

// NOLINTBEGIN(readability-identifier-naming, readability-inconsistent-declaration-parameter-name)
extern "C" {

int mock_started_contexts() {
    int bits = 0;
    for (const CUctx_st& context : contexts) bits |= (context.started ? 1 : 0) << context.device;
    return bits;
}

int mock_live_pools() { return static_cast<int>(pools.size()); }

std::int64_t mock_reserved_bytes() {
    std::uint64_t bytes = 0;
    for (cudaMemPool_t pool : pools) bytes += pool->reserved;
    return static_cast<std::int64_t>(bytes);
}

int mock_calls_after_fork() { return calls_after_fork; }

cudaError_t cudaGetLastError() { return cudaSuccess; }

cudaError_t cudaPeekAtLastError() { return cudaSuccess; }

cudaError_t cudaGetDeviceCount(int* count) {
    return without_context([&] { *count = gpus; });
}

cudaError_t cudaGetDeviceProperties(cudaDeviceProp* properties, int device) {
    return without_context([&] {
        const bool is_old = device == 2;
        *properties = {};
        std::snprintf(&properties->name[0], sizeof(properties->name), "Mock %s",
                      is_old ? "Pascal" : "Hopper");
        properties->major = is_old ? 6 : 9;
        properties->minor = is_old ? 1 : 0;
        properties->multiProcessorCount = 4;
        properties->maxThreadsPerMultiProcessor = 2048;
        properties->totalGlobalMem = std::size_t{4} << 30U;
    });
}

cudaError_t cudaGetDevice(int* device) {
    return without_context([&] { *device = stack.empty() ? default_device : stack.back()->device; });
}

cudaError_t cudaSetDevice(int device) {
    default_device = device;
    if (!stack.empty()) stack.back() = &contexts.at(device);
    return in_context([] {});
}

cudaError_t cudaInitDevice(int device, unsigned /*device_flags*/, unsigned /*flags*/) {
    return without_context([&] { contexts.at(device).started = true; });
}

cudaError_t cudaFuncGetAttributes(cudaFuncAttributes* attributes, const void* /*kernel*/) {
    return in_context([&] { *attributes = {}; });
}

cudaError_t cudaStreamCreateWithFlags(cudaStream_t* stream, unsigned /*flags*/) {
    return in_context([&] { *stream = new CUstream_st; });
}

cudaError_t cudaStreamDestroy(cudaStream_t stream) {
    return in_context([&] { delete stream; });
}

cudaError_t cudaStreamSynchronize(cudaStream_t stream) {
    return in_context([&] { drain(stream); });
}

cudaError_t cudaLaunchHostFunc(cudaStream_t stream, cudaHostFn_t function, void* data) {
    return in_context([&] { stream->queued.emplace_back(function, data); });
}

cudaError_t cudaMemPoolCreate(cudaMemPool_t* pool, const cudaMemPoolProps* /*properties*/) {
    if (pools.size() == most_pools) return cudaErrorMemoryAllocation;
    return in_context([&] { *pool = pools.emplace_back(new CUmemPoolHandle_st); });
}

cudaError_t cudaMemPoolDestroy(cudaMemPool_t pool) {
    return in_context([&] {
        std::erase(pools, pool);
        delete pool;
    });
}

cudaError_t cudaMemPoolSetAttribute(cudaMemPool_t /*pool*/, cudaMemPoolAttr /*attribute*/, void* /*value*/) {
    return in_context([] {});
}

cudaError_t cudaMemPoolGetAttribute(cudaMemPool_t pool, cudaMemPoolAttr attribute, void* value) {
    if (attribute != cudaMemPoolAttrReservedMemCurrent) return cudaErrorNotSupported;
    return in_context([&] { *static_cast<std::uint64_t*>(value) = pool->reserved; });
}

cudaError_t cudaMemPoolTrimTo(cudaMemPool_t pool, std::size_t kept) {
    return in_context([&] { pool->reserved = std::clamp<std::uint64_t>(kept, pool->used, pool->reserved); });
}

cudaError_t cudaMalloc(void** memory, std::size_t bytes) {
    return in_context([&] { *memory = allocate(bytes, nullptr); });
}

cudaError_t cudaMallocFromPoolAsync(void** memory, std::size_t bytes, cudaMemPool_t pool,
                                    cudaStream_t /*stream*/) {
    return in_context([&] { *memory = allocate(bytes, pool); });
}

cudaError_t cudaFreeAsync(void* memory, cudaStream_t /*stream*/) {
    return in_context([&] {
        const Allocation freed = allocations.extract(reinterpret_cast<std::uintptr_t>(memory)).mapped();
        if (freed.pool != nullptr) freed.pool->used -= freed.bytes;
        std::free(memory);
    });
}

cudaError_t cudaMallocHost(void** memory, std::size_t bytes) {
    return in_context([&] { *memory = std::malloc(bytes); });
}

cudaError_t cudaFreeHost(void* memory) {
    return in_context([&] { std::free(memory); });
}

cudaError_t cudaEventCreateWithFlags(cudaEvent_t* event, unsigned /*flags*/) {
    return in_context([&] { *event = reinterpret_cast<cudaEvent_t>(stack.back()); });
}

cudaError_t cudaEventRecord(cudaEvent_t /*event*/, cudaStream_t /*stream*/) {
    return in_context([] {});
}

cudaError_t cudaEventSynchronize(cudaEvent_t /*event*/) {
    return in_context([] {});
}

cudaError_t cudaEventDestroy(cudaEvent_t /*event*/) {
    return in_context([] {});
}

cudaError_t cudaMemsetAsync(void* to, int value, std::size_t bytes, cudaStream_t /*stream*/) {
    return in_context([&] { std::memset(to, value, bytes); });
}

cudaError_t cudaMemcpyAsync(void* to, const void* from, std::size_t bytes, cudaMemcpyKind /*kind*/,
                            cudaStream_t /*stream*/) {
    return in_context([&] { std::memcpy(to, from, bytes); });
}

cudaError_t cudaPointerGetAttributes(cudaPointerAttributes* attributes, const void* pointer) {
    return in_context([&] {
        *attributes = {};
        attributes->device = device_of(reinterpret_cast<std::uintptr_t>(pointer));
        attributes->type = attributes->device < 0 ? cudaMemoryTypeUnregistered : cudaMemoryTypeDevice;
    });
}

CUresult cuDeviceGet(CUdevice* device, int number) {
    return in_driver([&] { *device = number; });
}

CUresult cuDevicePrimaryCtxRetain(CUcontext* context, CUdevice device) {
    return in_driver([&] {
        *context = &contexts.at(device);
        (*context)->started = true;
    });
}

CUresult cuDevicePrimaryCtxRelease(CUdevice /*device*/) {
    return in_driver([] {});
}

CUresult cuCtxPushCurrent(CUcontext context) {
    return in_driver([&] { stack.push_back(context); });
}

CUresult cuCtxPopCurrent(CUcontext* context) {
    return in_driver([&] {
        *context = stack.back();
        stack.pop_back();
    });
}

CUresult cuStreamSynchronize(CUstream stream) {
    return stack.empty() ? CUDA_ERROR_INVALID_CONTEXT : in_driver([&] { drain(stream); });
}

CUresult cuPointerGetAttributes(unsigned count, CUpointer_attribute* questions, void** answers,
                                CUdeviceptr address) {
    return in_driver([&] {
        const int device = device_of(address);
        for (unsigned k = 0; k < count; ++k) {
            int& answer = *static_cast<int*>(answers[k]);
            answer = 0;
            if (questions[k] == CU_POINTER_ATTRIBUTE_MEMORY_TYPE && device >= 0)
                answer = CU_MEMORYTYPE_DEVICE;
            if (questions[k] == CU_POINTER_ATTRIBUTE_DEVICE_ORDINAL) answer = device;
        }
    });
}
}
// NOLINTEND(readability-identifier-naming, readability-inconsistent-declaration-parameter-name)
