#include "c/errors.hpp"
#include "c/handles.hpp"

using namespace hornbeam;
using namespace hornbeam::c;

ExecutorOptions c::executor_options(const hornbeam_executor_options* options) {
    const hornbeam_executor_options set = options == nullptr ? hornbeam_executor_options{} : *options;
    ExecutorOptions converted{.threads = set.threads};
    if (set.has_stream != 0) converted.stream = set.stream;
    if (set.memory_limit != 0) converted.memory_limit = set.memory_limit;
    return converted;
}

hornbeam_status hornbeam_executor_create(const char* name, const hornbeam_executor_options* options,
                                         hornbeam_executor** executor) {
    return create(executor, [&] {
        require(name, "the executor's name");
        return make_executor(name, executor_options(options));
    });
}

void hornbeam_executor_destroy(hornbeam_executor* executor) { delete executor; }

hornbeam_status hornbeam_repays_gpu(const hornbeam_executor* cpu, int64_t rows, int64_t entries,
                                    int* repays) {
    return guarded([&] {
        given(repays, "the place for the answer") =
            repays_gpu(given(cpu, "the executor").exec, rows, entries) ? 1 : 0;
    });
}

const hornbeam_executor* hornbeam_executor_master(const hornbeam_executor* executor) {
    return executor != nullptr && executor->master ? executor->master.get() : executor;
}

const char* hornbeam_executor_description(const hornbeam_executor* executor) {
    return executor == nullptr ? "" : executor->description.c_str();
}

int hornbeam_executor_device(const hornbeam_executor* executor) {
    return executor == nullptr ? -1 : executor->exec.device().value_or(-1);
}

void* hornbeam_executor_stream(const hornbeam_executor* executor) {
    return executor == nullptr ? nullptr : executor->exec.stream();
}

int64_t hornbeam_executor_memory_in_use(const hornbeam_executor* executor) {
    return executor == nullptr ? 0 : executor->exec.memory_in_use();
}

hornbeam_status hornbeam_executor_synchronize(const hornbeam_executor* executor) {
    return guarded([&] { given(executor, "the executor").exec.synchronize(); });
}

hornbeam_status hornbeam_executor_release_memory(const hornbeam_executor* executor) {
    return guarded([&] { given(executor, "the executor").exec.release_memory(); });
}
