#include "benchmark/peers/cuda_calls.hpp"
#include "benchmark/peers/peers.hpp"

namespace hornbeam::bench {

void select_device(const Executor& exec) {
    const Array<int> resident(exec, 1);
    exec.synchronize();
    cudaPointerAttributes attributes{};
    check(cudaPointerGetAttributes(&attributes, resident.data()), "cudaPointerGetAttributes");
    check(cudaSetDevice(attributes.device), "cudaSetDevice");
}

Runner device_copy(const Dense<double>& from, const Dense<double>& to) {
    return repeat_on(to.executor(), [from, to] {
        check(cudaMemcpyAsync(to.mutable_data(), from.data(), from.rows() * sizeof(double),
                              cudaMemcpyDeviceToDevice, stream_of(to.executor())),
              "cudaMemcpyAsync");
    });
}

Runner pinned_upload(const Array<char>& to) {
    void* memory = nullptr;
    check(cudaMallocHost(&memory, to.size()), "cudaMallocHost");
    return repeat_on(to.executor(), [to, pinned = std::shared_ptr<void>(memory, cudaFreeHost)] {
        check(cudaMemcpyAsync(to.mutable_data(), pinned.get(), to.size(), cudaMemcpyHostToDevice,
                              stream_of(to.executor())),
              "cudaMemcpyAsync");
    });
}

}  // namespace hornbeam::bench
