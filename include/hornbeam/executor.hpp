#pragma once

#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "hornbeam/types.hpp"

namespace hornbeam {

namespace detail {
class Backend;
}

struct ExecutorOptions {
    /// A cudaStream_t that all work goes on. It must outlive the executor and every object made on the
    /// executor. Unset, the executor makes its own, which is ordered with the default stream. For "opencl" it
    /// is an in-order cl_command_queue, which also decides the device and the context. CPU executors ignore
    /// it.
    std::optional<void*> stream{};
    /// The number of threads of an `omp` executor, or of a GPU executor's master. 0 takes OpenMP's setting,
    /// or else the usable CPUs.
    int threads = 0;
    /// The most bytes that the executor may hold at once. Past it, an allocation throws OutOfMemory.
    std::optional<Index> memory_limit{};
};

/// Where data lives and work runs. A handle: copies share one executor, and threads may share it too.
class Executor {
public:
    /// The executor of host memory. A CPU executor is its own master.
    [[nodiscard]] Executor master() const;

    /// "reference", "omp", "cuda" or "opencl".
    [[nodiscard]] std::string name() const;

    /// A one-line description of the hardware, and why `auto` fell back to it if it did.
    [[nodiscard]] std::string description() const;

    /// Whether the calling thread can read this executor's memory.
    [[nodiscard]] bool is_host() const;

    /// The GPU's number, as CUDA counts them. Unset for all other executors than cuda.
    [[nodiscard]] std::optional<int> device() const;

    /// Whether data of `other` is used here without a copy.
    [[nodiscard]] bool shares_memory_with(const Executor& other) const;

    /// The cudaStream_t or cl_command_queue of this executor. Launch your own kernels on it to order them
    /// with the library's work. Null on a CPU.
    [[nodiscard]] void* stream() const;

    /// The CPU threads that this executor's kernels use; for a GPU, its master's.
    [[nodiscard]] int threads() const;

    /// Waits for this executor's work, and for no other. Throws DeviceError if that work failed.
    void synchronize() const;

    /// The bytes that live objects hold on this executor.
    [[nodiscard]] Index memory_in_use() const;

    /// The largest memory_in_use() so far.
    [[nodiscard]] Index peak_memory() const;

    /// Returns to the system the memory that was freed and is kept for reuse.
    void release_memory() const;

    friend bool operator==(const Executor&, const Executor&) = default;

private:
    friend detail::Access;
    explicit Executor(std::shared_ptr<detail::Backend> backend) : backend_(std::move(backend)) {}

    std::shared_ptr<detail::Backend> backend_;
};

/// Makes the executor "reference", "omp", "cuda", "cuda:N", "opencl" or "opencl:N". "cpu" is the fastest CPU
/// executor. "auto" is the first CUDA GPU if it works, else an OpenCL GPU unless a stream is given, and else
/// "cpu". Throws InvalidInput for another name, Unsupported for a backend that this build lacks, and
/// DeviceError for a GPU that is missing or unusable.
Executor make_executor(std::string_view name = "auto", const ExecutorOptions& options = {});

/// Whether a GPU would solve a typical system of this size sooner than the executor `cpu`, if the system lies
/// in host memory and must be sent there. It is an estimate, which neither starts CUDA nor looks for a GPU.
bool repays_gpu(const Executor& cpu, Index rows, Index entries);

struct ExecutorInfo {
    std::string name;  ///< As make_executor takes it.
    bool available = false;
    std::string description;  ///< The hardware, or why it is not available.
};

/// Tries every executor, fastest first. This starts CUDA and OpenCL where they have drivers.
std::vector<ExecutorInfo> list_executors();

}  // namespace hornbeam
