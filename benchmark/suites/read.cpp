#include <fmt/core.h>

#include <filesystem>

#include "benchmark/scratch_file.hpp"
#include "benchmark/suites/suites.hpp"
#include "hornbeam/matrix_market.hpp"

namespace hornbeam::bench {
namespace {

constexpr int read_rounds = 3;

template <Value V>
bool same_matrix(const Csr<V>& left, const Csr<V>& right) {
    if (left.size() != right.size() || left.nonzeros() != right.nonzeros()) return false;
    const CsrArrays<V> a(left);
    const CsrArrays<V> b(right);
    return std::equal(a.row_ptrs, a.row_ptrs + a.rows + 1, b.row_ptrs) &&
           std::equal(a.col_idxs, a.col_idxs + a.nonzeros, b.col_idxs) &&
           std::equal(a.values, a.values + a.nonzeros, b.values);
}

/// A file is read as it is, and must give what it gave when it was loaded. Any other problem is written out
/// first.
template <Value V>
void measure(const Bench& bench, const Problem<V>& problem) {
    const ScratchFile scratch;
    const std::string& path = is_file(problem.spec) ? problem.spec : scratch.path();
    if (!is_file(problem.spec)) write_matrix_market(path, problem.on_host);

    const Subject subject{"read", problem.spec};
    std::optional<Csr<V>> matrix;
    Race race(bench, subject);
    race.add("hornbeam", repeat_on(bench.exec, [&] { matrix = read_csr<V>(bench.exec, path); }));
    const auto check = [&](const std::string&) {
        if (matrix && same_matrix(clone(bench.exec.master(), *matrix), problem.on_host)) return 0.0;
        throw WrongResult("the file was read as another matrix");
    };
    const auto bytes = static_cast<Index>(std::filesystem::file_size(path));
    for (const Score& score :
         race.run({.rounds = read_rounds, .poison = [&] { matrix.reset(); }, .check = check})) {
        const double megabytes = static_cast<double>(bytes) / 1e6;
        Record record = record_of(score);
        record.fields = {{"bytes", bytes}, {"nonzeros", problem.on_host.nonzeros()}};
        record.note = fmt::format("{:.1f} MB at {:.0f} MB/s", megabytes, megabytes / score.seconds);
        bench.report.add(subject, {record});
    }
}

}  // namespace

void run_read(const Bench& bench, const AnyProblem& problem) {
    if (!bench.settings.wants("hornbeam")) throw Skipped("this suite measures only hornbeam");
    std::visit([&](const auto& typed) { measure(bench, typed); }, problem);
}

}  // namespace hornbeam::bench
