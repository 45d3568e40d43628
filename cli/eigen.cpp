#include <fmt/core.h>

#include "cli/commands.hpp"
#include "cli/launch.hpp"
#include "cli/operands.hpp"
#include "cli/report.hpp"

namespace hornbeam::cli {
namespace {

struct PencilFiles {
    MatrixSource stiffness;
    std::optional<MatrixMarketReader> mass{};
    std::optional<MatrixMarketReader> coordinates{};
};

template <Value V, class Operands>
EigenReport find_pairs_with(const EigenCommand& command, const PencilFiles& files) {
    Progress progress;
    const auto& file = files.stiffness.file();
    // Ranks keep the unknowns of a node together.
    const Index nodes = files.coordinates ? files.coordinates->header().size.rows : 0;
    const Index block_size = file && nodes > 0 ? file->header().size.rows / nodes : 1;
    const Operands operands(executor_for(command.executor, files.stiffness), files.stiffness, block_size,
                            progress);
    if (files.mass && files.mass->header().size != operands.size()) {
        const Size size = files.mass->header().size;
        throw InvalidInput(fmt::format("{}: M is {} x {}, but K is {} x {}", command.mass.value_or(""),
                                       size.rows, size.columns, operands.size().rows,
                                       operands.size().columns));
    }
    std::optional<LinOp<V>> mass;
    if (files.mass) mass = operands.template read_matrix<V>(*files.mass);
    Auto hints;
    if (files.coordinates) {
        hints.coordinates = operands.read_coordinates(*files.coordinates, {});
    } else if (command.matrix.starts_with("elasticity:")) {
        hints.near_nullspace = operands.near_nullspace(command.matrix);
    }
    EigenOptions options = command.options;
    options.preconditioner = hints;

    progress.begin("finding eigenpairs");
    const Eigensolver<V> solver = make_eigensolver<V>(operands.exec, operands.matrix, mass, options);
    const Dense<V> vectors(operands.exec, {operands.matrix.rows(), options.count});
    EigenResult result = solver.solve(vectors);
    if (command.output) {
        progress.begin_writing(*command.output);
        operands.write(*command.output, vectors);
    }
    return {command.matrix, operands.size(), operands.exec, std::move(result)};
}

template <Value V>
EigenReport find_pairs(const EigenCommand& command, const PencilFiles& files) {
    return rank_count() > 1 ? find_pairs_with<V, SharedOperands<V>>(command, files)
                            : find_pairs_with<V, WholeOperands<V>>(command, files);
}

}  // namespace

ExitStatus run(const EigenCommand& command) {
    if (command.output && is_first_rank()) {
        check_writable(*command.output);
        check_distinct("--output", *command.output, command.matrix, "the matrix");
        check_distinct("--output", *command.output, command.mass.value_or(""), "the mass matrix");
        check_distinct("--output", *command.output, command.coordinates.value_or(""), "the coordinates");
    }
    PencilFiles files{MatrixSource(command.matrix)};
    if (command.mass) files.mass.emplace(*command.mass);
    if (command.coordinates) files.coordinates.emplace(*command.coordinates, ReadLimits{}, FileRole::vectors);
    const bool is_complex = files.stiffness.is_complex() || (files.mass && holds_complex(*files.mass));
    const EigenReport report =
        is_complex ? find_pairs<std::complex<double>>(command, files) : find_pairs<double>(command, files);
    if (is_first_rank()) fmt::print("{}", command.json ? as_json(report) : as_text(report));
    return report.result.converged() ? ExitStatus::success : ExitStatus::not_converged;
}

}  // namespace hornbeam::cli
