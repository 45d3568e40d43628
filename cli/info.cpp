#include <fmt/core.h>

#include "cli/commands.hpp"
#include "cli/files.hpp"
#include "cli/plots.hpp"
#include "cli/report.hpp"

namespace hornbeam::cli {
namespace {

template <Value V>
InfoReport describe(const InfoCommand& command, const MatrixSource& source) {
    Progress progress;
    const Executor exec = make_executor(command.executor.value_or("auto"));
    const Csr<V> matrix = source.load<V>(exec.master(), progress);
    progress.begin("examining");
    const MatrixFacts facts = examine(matrix);
    if (command.plot)
        plot_pattern(*command.plot, command.matrix, matrix.size(), matrix.row_ptrs(), matrix.col_idxs());
    progress.begin("packing");
    const Packed<V> packed = pack(exec, matrix);
    return {.matrix = command.matrix,
            .is_complex = is_complex<V>,
            .facts = facts,
            .executor = exec,
            .layout = packed.layout(),
            .packed_bytes = packed.bytes()};
}

}  // namespace

ExitStatus run(const InfoCommand& command) {
    if (command.plot) {
        check_writable(*command.plot);
        check_distinct("--plot", *command.plot, command.matrix, "the matrix");
    }
    const MatrixSource source(command.matrix);
    const InfoReport report = source.is_complex() ? describe<std::complex<double>>(command, source)
                                                  : describe<double>(command, source);
    fmt::print("{}", command.json ? as_json(report) : as_text(report));
    return ExitStatus::success;
}

}  // namespace hornbeam::cli
