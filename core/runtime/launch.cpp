// Checks and runs the kernels that users write and launch through the public API.

#include "hornbeam/launch.hpp"

#include <fmt/core.h>

#include "core/base/geometry.hpp"
#include "core/base/traps.hpp"
#include "core/runtime/access.hpp"

namespace hornbeam::detail {

void throw_fault(AtomicWord word) {
    if (word == 0) return;
    constexpr int spare_bits = 64 - fault_figure_bits;
    const Index figure = static_cast<Index>(word << spare_bits) >> spare_bits;
    switch (static_cast<Fault>(word >> fault_figure_bits)) {
        case Fault::shared_output:
            throw InvalidInput(fmt::format(
                "several threads write entry {} of an output; give each thread entries of its own", figure));
        case Fault::tape_overflow:
            throw InvalidInput(fmt::format(
                "a tape overflowed, so the derivatives are NaN; it needs a capacity of {}", figure));
        case Fault::out_of_range:
            throw InvalidInput(fmt::format("a thread uses index {}, which is outside its array", figure));
        default:
            throw InvalidInput(fmt::format("a kernel failed with the code {}", figure));
    }
}

void admit(const Executor& exec, const Executor& owner, int argument) {
    if (!exec.shares_memory_with(owner)) {
        throw WrongMemory(
            fmt::format("argument {} of the kernel lies on {}, which {} cannot reach; clone() it there",
                        argument, owner.name(), exec.name()));
    }
    hand_over(backend_of(owner), backend_of(exec));
}

void admit(const Executor& exec, const void* pointer, Index bytes, int argument) {
    try {
        static_cast<void>(Storage(exec, pointer, bytes, false));
    } catch (const WrongMemory&) {
        throw WrongMemory(fmt::format(
            "argument {} of the kernel points to memory that {} cannot reach; copy it into an Array there",
            argument, exec.name()));
    }
}

Index count_threads(const LaunchShape& shape) {
    const auto [grid, block] = shape;
    const double in_block = static_cast<double>(block.x) * block.y * block.z;
    if (in_block < 1 || in_block > 1024 || block.z > 64) {
        throw InvalidInput(fmt::format(
            "a block has from 1 to 1024 threads, and at most 64 along z, but this one is {} x {} x {}",
            block.x, block.y, block.z));
    }
    if (grid.x > 0x7fff'ffff || std::max(grid.y, grid.z) > 0xffff) {
        throw InvalidInput(
            fmt::format("a grid is at most 2147483647 x 65535 x 65535, but this one is {} x {} x {}", grid.x,
                        grid.y, grid.z));
    }
    return entry_count({Index{grid.x} * grid.y * grid.z, static_cast<Index>(in_block)});
}

void run_on_host(const Executor& exec, Index count, const std::function<void(Index, Index)>& work) {
    // GPUs and worker threads run kernels without floating-point traps, so the calling thread does too.
    const HeldTraps held;
    // Several parts for each thread even out tasks of unequal cost.
    const Index length = divide_up(count, Index{8} * exec.threads());
    backend_of(exec).parallel_for(divide_up(count, length), [&](Index part) {
        work(part * length, std::min(count, (part + 1) * length));
    });
}

void run_on_device(const Executor& exec, const std::function<const char*()>& launch) {
    const HeldTraps held;
    if (!exec.device()) {
        throw Unsupported(
            fmt::format("the {} executor cannot run kernels that a program writes; run them on cuda, or on "
                        "exec.master()",
                        exec.name()));
    }
    if (!launch) {
        throw Unsupported(
            "this function was compiled for the host alone; "
            "compile its file with nvcc, and link hornbeam::launch");
    }
    backend_of(exec).call([&] {
        if (const char* error = launch())
            throw DeviceError(fmt::format("a kernel could not be launched: {}", error));
    });
}

}  // namespace hornbeam::detail
