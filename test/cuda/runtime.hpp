#pragma once

// What an application holds that calls the CUDA runtime by itself.

#include <cuda_runtime_api.h>

#include <memory>
#include <span>
#include <stdexcept>
#include <vector>

namespace hornbeam::test {

inline void check(cudaError_t status) {
    if (status != cudaSuccess) throw std::runtime_error(cudaGetErrorString(status));
}

enum class MemoryKind { device, managed, pinned };

/// Doubles that the library did not allocate.
class UserBuffer {
public:
    UserBuffer(MemoryKind kind, const std::vector<double>& content) : size_(content.size()) {
        void* memory = nullptr;
        if (kind == MemoryKind::device) check(cudaMalloc(&memory, bytes()));
        if (kind == MemoryKind::managed) check(cudaMallocManaged(&memory, bytes()));
        if (kind == MemoryKind::pinned) check(cudaMallocHost(&memory, bytes()));
        memory_.reset(memory, kind == MemoryKind::pinned ? cudaFreeHost : cudaFree);
        check(cudaMemcpy(memory, content.data(), bytes(), cudaMemcpyDefault));
        // A copy from pageable memory may return before its last part has arrived.
        check(cudaStreamSynchronize(nullptr));
    }

    [[nodiscard]] double* data() const { return static_cast<double*>(memory_.get()); }
    [[nodiscard]] std::span<double> span() const { return {data(), size_}; }
    [[nodiscard]] std::size_t bytes() const { return size_ * sizeof(double); }

private:
    std::size_t size_;
    std::shared_ptr<void> memory_;
};

/// A stream that has no order with the default stream.
class UserStream {
public:
    UserStream() {
        cudaStream_t stream = nullptr;
        check(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking));
        stream_.reset(stream, cudaStreamDestroy);
    }

    [[nodiscard]] cudaStream_t get() const { return stream_.get(); }

private:
    std::shared_ptr<CUstream_st> stream_;
};

/// Reads on a stream of its own, and so waits for no queued work.
inline std::vector<double> peek(const UserBuffer& buffer) {
    const UserStream stream;
    std::vector<double> content(buffer.span().size());
    check(cudaMemcpyAsync(content.data(), buffer.data(), buffer.bytes(), cudaMemcpyDefault, stream.get()));
    check(cudaStreamSynchronize(stream.get()));
    return content;
}

}  // namespace hornbeam::test
