// This folder holds the only code that knows which backends were built.

#include "top/make_executor.hpp"

#include <unistd.h>

#include <algorithm>
#include <array>
#include <atomic>
#include <charconv>

#include "core/base/options/validate.hpp"
#include "core/base/traps.hpp"
#include "core/runtime/access.hpp"
#include "reference/backend.hpp"
#include "top/gateways.hpp"
#ifdef HORNBEAM_WITH_OMP
#include "omp/backend.hpp"
#endif

namespace hornbeam {
namespace {

using detail::Backend;

constexpr int most_threads = 4096;

std::shared_ptr<Backend> make_omp([[maybe_unused]] const ExecutorOptions& options) {
#ifdef HORNBEAM_WITH_OMP
    return detail::omp::make_backend(options);
#else
    throw Unsupported("this build of Hornbeam has no omp executor; build it with a compiler that has OpenMP");
#endif
}

std::shared_ptr<Backend> make_fastest_cpu(const ExecutorOptions& options) {
#ifdef HORNBEAM_WITH_OMP
    return make_omp(options);
#else
    return detail::reference::make_backend(options);
#endif
}

/// The first process to use a device, or 0. The drivers of one GPU share state that a fork does not copy
/// whole.
std::atomic<pid_t> device_user = 0;

bool parent_used_a_device() { return device_user != 0 && device_user != getpid(); }

/// A backend that has numbered devices.
struct Family {
    std::string_view name;
    const detail::Gateway& (*gateway)();

    [[nodiscard]] std::shared_ptr<Backend> make(int device, const ExecutorOptions& options) const {
        auto made = gateway().make_backend(device, options, make_fastest_cpu({.threads = options.threads}));
        if (device_user == 0) device_user = getpid();
        return made;
    }
    [[nodiscard]] int count(int (*detail::Gateway::*which)()) const {
        try {
            return (gateway().*which)();
        } catch (const Error&) {
            return 0;
        }
    }
    [[nodiscard]] int gpus() const { return count(&detail::Gateway::gpu_count); }
    [[nodiscard]] int gpu_in_turn(int turn) const { return turn == 0 ? 0 : turn % std::max(gpus(), 1); }
};

constexpr Family cuda{"cuda", detail::cuda_gateway};
constexpr Family opencl{"opencl", detail::opencl_gateway};

std::shared_ptr<Backend> make_best(const ExecutorOptions& options, int turn) {
    std::string reasons;
    for (const Family* family : {&cuda, &opencl}) {
        try {
            // A stream that comes without an executor's name is CUDA's.
            if (family == &opencl &&
                (options.stream || parent_used_a_device() || opencl.gateway().gpu_count() == 0))
                continue;
            return family->make(family->gpu_in_turn(turn), options);
        } catch (const Error& error) {
            // Most builds have no OpenCL, which needs no mention.
            if (family == &opencl && dynamic_cast<const Unsupported*>(&error) != nullptr) continue;
            reasons.append(" (not ").append(family->name).append(": ").append(error.what()).append(")");
        }
    }
    std::shared_ptr<Backend> cpu = make_fastest_cpu(options);
    cpu->add_to_description(reasons);
    return cpu;
}

std::shared_ptr<Backend> make_backend(std::string_view name, const ExecutorOptions& options, int turn) {
    if (name == "auto") return make_best(options, turn);
    if (name == "cpu") return make_fastest_cpu(options);
    if (name == "reference") return detail::reference::make_backend(options);
    if (name == "omp") return make_omp(options);
    for (const Family& family : {cuda, opencl}) {
        if (name == family.name) return family.make(family.gpu_in_turn(turn), options);
        if (!name.starts_with(std::string(family.name) + ':')) continue;
        int device = -1;
        const char* end = name.data() + name.size();
        if (std::from_chars(name.data() + family.name.size() + 1, end, device).ptr == end && device >= 0)
            return family.make(device, options);
    }
    constexpr std::array<std::string_view, 8> known{"auto", "cpu",    "reference", "omp",
                                                    "cuda", "cuda:N", "opencl",    "opencl:N"};
    throw InvalidInput(detail::unknown_name("executor", name, known));
}

}  // namespace

Executor detail::make_executor_in_turn(std::string_view name, const ExecutorOptions& options, int turn) {
    const HeldTraps held;
    if (options.threads < 0 || options.threads > most_threads) {
        throw InvalidInput("threads must lie between 0 and " + std::to_string(most_threads) + ", but is " +
                           std::to_string(options.threads));
    }
    detail::checked_count(options.memory_limit.value_or(0), "memory_limit");
    return detail::Access::executor(*make_backend(name, options, turn));
}

Executor make_executor(std::string_view name, const ExecutorOptions& options) {
    return detail::make_executor_in_turn(name, options, 0);
}

std::vector<ExecutorInfo> list_executors() {
    const detail::HeldTraps held;
    std::vector<std::string> names;
    for (const Family& family : {cuda, opencl}) {
        names.emplace_back(family.name);
        for (int device = 1, count = family.count(&detail::Gateway::device_count); device < count; ++device)
            names.push_back(std::string(family.name) + ':' + std::to_string(device));
    }
    names.insert(names.end(), {"omp", "reference"});

    std::vector<ExecutorInfo> executors;
    for (const std::string& name : names) {
        try {
            executors.push_back({name, true, make_executor(name).description()});
        } catch (const Error& error) {
            executors.push_back({name, false, error.what()});
        }
    }
    return executors;
}

}  // namespace hornbeam
