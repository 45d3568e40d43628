#pragma once

#include <atomic>
#include <functional>
#include <memory>
#include <optional>
#include <string>

#include "core/base/interface.hpp"
#include "core/base/math.hpp"
#include "core/runtime/kernel_table.hpp"
#include "hornbeam/executor.hpp"

namespace hornbeam::detail {

/// What work typically takes on a kind of machine. Auto compares methods by them, so only their ratios
/// matter.
struct Speeds {
    double seconds_per_byte;
    double seconds_per_launch;
    double seconds_per_multiply_add;  ///< In dense factors.
    double ordering_seconds_per_row;
};

/// Of a GPU for servers. They are known before any device has been started.
inline constexpr Speeds gpu_speeds{1 / 2e12, 4e-6, 1 / 16e12, 4e-7};

/// The irregular matrices of the library's own that repay being packed.
struct WorthSlicing {
    Index least_entries = 0;
    // Bounds on the mean row.
    Index shortest_row = 0;
    Index longest_row = std::numeric_limits<int>::max();
};

/// The sizes at which algorithms change course on a backend. Results may depend on them, so they are
/// constants of a kind of machine, and never follow the number of threads.
struct Tuning {
    /// Scratch for a batch of small dense problems. It should stay in a CPU's cache, and keep a GPU busy.
    Index scratch_bytes;
    /// The rounds of a converging kernel to queue before the host waits to see whether it is done.
    int rounds_per_wait;
    /// A matrix of the library's own with fewer entries would not repay being packed.
    Index least_packed_entries;
    /// A product with so many rows takes about as long as its messages to other ranks.
    Index least_rows_per_rank;
    /// Sequential work, such as a Gauss-Seidel sweep, is cut into about so many independent stretches.
    Index stretches;
    /// A stretch has at least so many rows.
    Index least_stretch_rows;
    /// With so many multiply-adds for each entry of the factors, single precision saves more time in a
    /// factorisation than refinement then takes.
    double single_precision_intensity;
    /// Whether a deep elimination tree, whose levels must be taken in turn, is as quick as a shallow one.
    bool suits_deep_trees;
    /// Whether the product of a plain CSR matrix is nearly as quick as a packed one, whatever its rows are
    /// like.
    bool has_quick_plain_products;
    Speeds speeds;
    /// A limit on the diagonals of a packed band, beside that of the layout itself.
    int widest_band = std::numeric_limits<int>::max();
    WorthSlicing worth_slicing{};
};

/// The memory that a backend works on. Backends with equal spaces can use each other's pointers.
struct MemorySpace {
    enum class Kind { host, cuda, opencl };

    Kind kind = Kind::host;
    int device = 0;
    const void* context = nullptr;  ///< OpenCL's memory belongs to a context, and not to a device.

    friend bool operator==(const MemorySpace&, const MemorySpace&) = default;
};

/// Implements an Executor: its memory, its queue of work and its kernels.
class Backend : public Interface, public std::enable_shared_from_this<Backend> {
public:
    [[nodiscard]] const std::string& name() const { return name_; }
    [[nodiscard]] const std::string& description() const { return description_; }
    void add_to_description(const std::string& text) { description_ += text; }

    [[nodiscard]] virtual MemorySpace space() const = 0;
    /// Whether the host, and so MPI, can read and write this backend's memory.
    [[nodiscard]] bool has_host_memory() const { return space().kind == MemorySpace::Kind::host; }
    [[nodiscard]] virtual Tuning tuning() const = 0;
    /// The backend that does this one's work on the host.
    [[nodiscard]] virtual Backend& master() = 0;
    [[nodiscard]] virtual int threads() const = 0;
    [[nodiscard]] virtual void* stream() const = 0;
    virtual void synchronize() = 0;

    /// Memory for `count` elements that is freed with the last copy of the pointer. Throws OutOfMemory.
    [[nodiscard]] std::shared_ptr<void> allocate(Index count, Index element_size);
    [[nodiscard]] Index memory_in_use() const { return in_use_; }
    /// The machine's memory, or the limit, less what this backend holds. Other programs do not change it.
    [[nodiscard]] Index memory_left() const {
        return smaller(total_memory(), memory_limit_.value_or(largest_index)) - in_use_;
    }
    [[nodiscard]] Index peak_memory() const { return peak_; }
    /// A second peak, which a profile starts anew for each section.
    [[nodiscard]] Index recent_peak() const { return recent_peak_; }
    Index exchange_recent_peak(Index bytes) { return recent_peak_.exchange(bytes); }
    virtual void release_memory() = 0;
    /// While the result lives, a CPU keeps freed memory for reuse. A GPU always does.
    [[nodiscard]] virtual std::shared_ptr<void> keep_freed_memory() { return {}; }

    /// For a GPU: memory that both its kernels and MPI can reach, on the device or else pinned on the host.
    /// Work that is queued may still use it after it has been given back. Null if there is no such memory.
    [[nodiscard]] virtual std::shared_ptr<void> borrow_for_messages(Index /*bytes*/, bool /*on_device*/) {
        return {};
    }

    /// The same in all processes that use one GPU, and 0 for a CPU.
    [[nodiscard]] virtual std::uint64_t hardware_id() const { return 0; }
    /// Makes copies from and to this host memory quick, where it can, for as long as the result lives.
    [[nodiscard]] virtual std::shared_ptr<void> pin(void* /*memory*/, Index /*bytes*/) { return {}; }

    /// Throws WrongMemory unless this executor's kernels can reach the caller's `pointer`. They can for as
    /// long as the result lives.
    [[nodiscard]] virtual std::shared_ptr<void> admit(const void* pointer) = 0;

    /// These two may still be queued when they return.
    virtual void zero(void* to, Index bytes) = 0;
    virtual void copy(void* to, const void* from, Index bytes) = 0;
    /// These two have finished with the host's memory when they return.
    virtual void upload(void* to, const void* from_host, Index bytes) = 0;
    virtual void download(void* to_host, const void* from, Index bytes) = 0;

    /// Calls `produce` with a place on the executor, and brings what it leaves there to `result`. It
    /// allocates nothing, and takes at most most_result_bytes.
    virtual void fetch(void* result, Index bytes, const std::function<void(void*)>& produce) = 0;
    static constexpr Index most_result_bytes = 64;

    /// Replaces each count with the sum of those before it.
    virtual void scan(Index* counts, Index size) = 0;
    /// Sets `order` to the positions of `keys` in stable ascending order. Keys lie in [0, bound).
    virtual void sort(const Index* keys, Index size, Index bound, Index* order) = 0;

    /// The Pairs of scratch that a launcher's project() needs for each column.
    [[nodiscard]] virtual Index projection_scratch(Index /*rows*/, Index /*vectors*/) const { return 0; }

    /// Whether this thread's launches go into a graph, and not to the device.
    [[nodiscard]] virtual bool is_recording() const { return false; }

    /// Name a stretch of this thread's work for the vendor's profiler.
    virtual void push_label(const char* /*name*/) const {}
    virtual void pop_label() const {}

    /// Runs the caller's code with this executor's device current. Throws if it left a failed launch.
    virtual void call(const std::function<void()>& callback) = 0;

    /// Shares tasks among the master's threads, and passes on the first exception.
    virtual void parallel_for(Index tasks, const std::function<void(Index)>& task) = 0;

    [[nodiscard]] const KernelTable& kernels() const { return kernels_; }

protected:
    Backend(std::string name, std::optional<Index> memory_limit);

    [[nodiscard]] KernelTable& kernel_table() { return kernels_; }

private:
    [[nodiscard]] virtual Index total_memory() const = 0;
    /// Null if there is no more memory.
    [[nodiscard]] virtual void* acquire(Index bytes) = 0;
    virtual void release(void* memory, Index bytes) noexcept = 0;

    std::string name_;
    std::string description_;
    std::optional<Index> memory_limit_;
    std::atomic<Index> in_use_ = 0;
    std::atomic<Index> peak_ = 0;
    std::atomic<Index> recent_peak_ = 0;
    KernelTable kernels_;
};

/// The base of an interface of kernels, which each backend implements and adds to its KernelTable.
template <class Kernels>
class KernelSet : public Interface {
public:
    using Set = Kernels;

    [[nodiscard]] static const Kernels& of(const Backend& backend) {
        return backend.kernels().get<Kernels>();
    }
};

/// Copies between any two backends, in order with the work of both.
void copy_bytes(Backend& to, void* target, Backend& from, const void* source, Index bytes);

/// Lets `next` see what `previous` has queued so far.
inline void hand_over(Backend& previous, const Backend& next) {
    if (&previous != &next) previous.synchronize();
}

}  // namespace hornbeam::detail
