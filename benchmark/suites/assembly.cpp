#include <fmt/core.h>

#include "benchmark/checks.hpp"
#include "benchmark/hexahedra.hpp"
#include "benchmark/peers/peers.hpp"
#include "benchmark/suites/suites.hpp"
#include "hornbeam/assembly.hpp"

namespace hornbeam::bench {
namespace {

constexpr int assembly_rounds = 7;

constexpr int element_unknowns = 3 * corners;

/// Calls `visit(row, column, position)` for each value of the elements that is not skipped.
template <class Visit>
void for_each_element_value(const std::vector<int>& nodes, Index element, Visit visit) {
    const auto unknown = [&](int k) { return 3 * nodes[element * corners + k / 3] + k % 3; };
    for (int i = 0; i < element_unknowns; ++i) {
        for (int j = 0; j < element_unknowns; ++j) {
            if (unknown(i) >= 0 && unknown(j) >= 0)
                visit(unknown(i), unknown(j), (element * element_unknowns + i) * element_unknowns + j);
        }
    }
}

/// What a simulation's own loop does: it looks each value's place up in its row.
void add_by_search(const std::vector<int>& nodes, const double* values, const Csr<double>& matrix) {
    const CsrArrays<double> a(matrix);
    double* sums = matrix.values().mutable_data();
    std::fill_n(sums, a.nonzeros, 0);
#pragma omp parallel for
    for (Index element = 0; element < std::ssize(nodes) / corners; ++element) {
        for_each_element_value(nodes, element, [&](int row, int column, Index position) {
            const int* found =
                std::lower_bound(a.col_idxs + a.row_ptrs[row], a.col_idxs + a.row_ptrs[row + 1], column);
#pragma omp atomic
            sums[found - a.col_idxs] += values[position];
        });
    }
}

/// The time of the fastest plain CSR product: Csr::apply's or a peer's.
double csr_product_seconds(const Bench& bench, const Subject& subject, const ProductTask<double>& task) {
    Race race(bench, subject);
    race.add("csr", repeat_on(bench.exec, [&] { task.problem.on_executor.apply(task.x, task.y); }));
    if (bench.exec.is_host()) {
        enter_plain_csr(race, task);
    } else if constexpr (built_with_cuda) {
        if (bench.exec.device()) enter_cusparse(race, task);
    }
    double seconds = std::numeric_limits<double>::infinity();
    for (const Score& score : race.run({.rounds = assembly_rounds})) {
        if (score.name.find("csr") != std::string::npos) seconds = std::min(seconds, score.seconds);
    }
    return seconds;
}

}  // namespace

void run_assembly(const Bench& bench, const AnyProblem& any) {
    const Problem<double>& problem = real_problem(any);
    if (!problem.spec.starts_with("elasticity:")) throw Skipped("only elasticity has elements");
    const Executor host = bench.exec.master();
    const Subject subject{"assembly", problem.spec};
    const Index rows = problem.on_host.rows();
    const std::vector<int> nodes = hexahedra(side_of(problem.spec));
    const Index elements = std::ssize(nodes) / corners;
    const Dense<double> random =
        probe_vector<double>(host, elements * element_unknowns * element_unknowns, 2);
    const Array<double> values(bench.exec, std::span(random.data(), random.rows()));
    const Dense<double> x = probe_vector<double>(host, rows, 1);
    const Dense<double> expected(host, x.size());
    for (Index element = 0; element < elements; ++element) {
        for_each_element_value(
            nodes, element,
            [&, y = expected.mutable_data(), from = x.data(), a = random.data()](
                int row, int column, Index position) { y[row] += a[position] * from[column]; });
    }
    const ProductTask<double> task{problem, clone(bench.exec, x), Dense<double>(bench.exec, x.size())};
    const double unit = csr_product_seconds(bench, subject, task);

    std::optional<Assembler> assembler;
    const double analysis = seconds_of([&] {
        assembler =
            element_assembler(bench.exec, rows / 3, array_view(host, nodes), corners, {.block_size = 3});
    });
    if (assembler->nonzeros() != problem.on_host.nonzeros())
        throw WrongResult("the pattern is not the problem's");
    const Csr<double> matrix = assembler->make_matrix<double>();
    Race race(bench, subject);
    race.enter("hornbeam", "",
               [&] { return repeat_on(bench.exec, [&] { assembler->assemble(values, matrix); }); });
    if (bench.exec.is_host())
        race.enter("plain-csr", "", [&] {
            return repeat_on(bench.exec, [&] { add_by_search(nodes, values.data(), matrix); });
        });
    const auto check = [&](const std::string& /*name*/) {
        matrix.apply(task.x, task.y);
        if (!(relative_distance(clone(host, task.y), expected) < 1e-13))
            throw WrongResult("the matrix is not the sum of the elements");
        return 0.0;
    };

    std::vector<Record> records;
    for (const Score& score : race.run({.rounds = assembly_rounds,
                              .poison = [&] { Dense<double>(matrix.values()).fill(1); },
                              .check = check})) {
        Record& record = records.emplace_back(record_of(score));
        record.fields.emplace_back("in_csr_products", score.seconds / unit);
        record.note = fmt::format("{:.1f} CSR products", score.seconds / unit);
        if (score.name != "hornbeam") continue;
        record.fields.emplace_back("pattern_seconds", analysis);
        record.note += "; the pattern took " + format_seconds(analysis);
    }
    bench.report.add(subject, records);
}

}  // namespace hornbeam::bench
