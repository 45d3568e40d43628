#include "benchmark/problem.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <filesystem>
#include <numeric>
#include <random>

#include "benchmark/checks.hpp"
#include "benchmark/outcomes.hpp"
#include "hornbeam/matrix_market.hpp"
#include "hornbeam/problems.hpp"

namespace hornbeam::bench {
namespace {

constexpr std::string_view shuffle_prefix = "shuffled:";

std::string without_prefix(const std::string& spec) {
    return spec.starts_with(shuffle_prefix) ? spec.substr(shuffle_prefix.size()) : spec;
}

std::vector<std::string> matrix_files_in(const std::string& folder) {
    std::vector<std::string> files;
    for (const auto& entry : std::filesystem::directory_iterator(folder)) {
        const std::string path = entry.path().string();
        if (path.ends_with(".mtx") || path.ends_with(".mtx.gz")) files.push_back(path);
    }
    if (files.empty())
        throw InvalidInput(fmt::format("the folder '{}' holds no .mtx or .mtx.gz file", folder));
    std::ranges::sort(files);
    return files;
}

template <Value V>
Problem<V> place(const Executor& exec, const std::string& spec, Csr<V> matrix) {
    if (matrix.nonzeros() == 0) throw Skipped("the matrix has no entries");
    if (matrix.row_ptrs().type() != IndexType::int32 || matrix.col_idxs().type() != IndexType::int32) {
        throw Skipped("the matrix is too large for the 32-bit indices that all implementations get");
    }
    if (spec.starts_with(shuffle_prefix)) matrix = shuffled(matrix);
    return {spec, matrix, exec.is_host() ? matrix : clone(exec, matrix)};
}

/// Fisher and Yates's shuffle. std::shuffle differs between standard libraries.
std::vector<int> random_order(int size) {
    std::vector<int> order(size);
    std::iota(order.begin(), order.end(), 0);
    std::mt19937_64 random(1);
    for (int last = size - 1; last > 0; --last) std::swap(order[last], order[random() % (last + 1)]);
    return order;
}

bool has_blocks(const CsrArrays<double>& a, int size) {
    if (a.rows % size != 0 || a.columns % size != 0) return false;
    for (int row = 0; row < a.rows; ++row) {
        const int leader = row - row % size;
        if (a.row_length(row) % size != 0 || a.row_length(row) != a.row_length(leader)) return false;
        for (int k = 0; k < a.row_length(row); ++k) {
            const int first_column = a.col_idxs[a.row_ptrs[leader] + k - k % size];
            if (first_column % size != 0 || a.col_idxs[a.row_ptrs[row] + k] != first_column + k % size) {
                return false;
            }
        }
    }
    return true;
}

}  // namespace

bool is_generated(const std::string& spec) { return is_problem_name(without_prefix(spec)); }

bool is_file(const std::string& spec) { return !spec.starts_with(shuffle_prefix) && !is_problem_name(spec); }

std::vector<std::string> expand_folders(const std::vector<std::string>& specs) {
    std::vector<std::string> expanded;
    for (const std::string& spec : specs) {
        const std::string source = without_prefix(spec);
        if (!is_problem_name(source) && !std::filesystem::exists(source)) {
            throw InvalidInput(fmt::format(
                "'{}' is not a file, a folder or a generated problem such as diffusion:64", source));
        }
        if (is_problem_name(source) || !std::filesystem::is_directory(source)) {
            expanded.push_back(spec);
            continue;
        }
        const std::string prefix = spec.substr(0, spec.size() - source.size());
        for (const std::string& file : matrix_files_in(source)) expanded.push_back(prefix + file);
    }
    return expanded;
}

AnyProblem load_problem(const Executor& exec, const std::string& spec) {
    const Executor host = exec.master();
    const std::string source = without_prefix(spec);
    if (is_problem_name(source)) return place(exec, spec, generate_problem(host, source));

    const MatrixMarketReader file(source);
    if (file.header().format == MatrixMarketHeader::Format::array)
        throw Skipped("the file holds a dense array");
    if (file.header().field == MatrixMarketHeader::Field::complex) {
        return place(exec, spec, file.read_csr<std::complex<double>>(host));
    }
    return place(exec, spec, file.read_csr<double>(host));
}

template <Value V>
Csr<V> shuffled(const Csr<V>& matrix) {
    if (matrix.rows() != matrix.columns()) throw Skipped("only a square matrix has unknowns to shuffle");
    const CsrArrays<V> a(matrix);
    const std::vector<int> old_of_new = random_order(a.rows);
    std::vector<int> new_of_old(a.rows);
    const Array<int> row_ptrs(matrix.executor(), Index{a.rows} + 1);
    const Array<int> col_idxs(matrix.executor(), a.nonzeros);
    const Array<V> values(matrix.executor(), a.nonzeros);
    int* starts = row_ptrs.mutable_data();
    int* columns = col_idxs.mutable_data();
    V* entries = values.mutable_data();

#pragma omp parallel for
    for (int row = 0; row < a.rows; ++row) {
        new_of_old[old_of_new[row]] = row;
        starts[row + 1] = a.row_length(old_of_new[row]);
    }
    std::partial_sum(starts, starts + a.rows + 1, starts);

#pragma omp parallel
    {
        std::vector<int> positions;
        const auto new_column = [&](int position) { return new_of_old[a.col_idxs[position]]; };
#pragma omp for
        for (int row = 0; row < a.rows; ++row) {
            positions.resize(starts[row + 1] - starts[row]);
            std::iota(positions.begin(), positions.end(), a.row_ptrs[old_of_new[row]]);
            std::ranges::sort(positions, {}, new_column);
            std::ranges::transform(positions, columns + starts[row], new_column);
            std::ranges::transform(positions, entries + starts[row], [&](int k) { return a.values[k]; });
        }
    }
    return {matrix.size(), row_ptrs, col_idxs, values};
}

template Csr<double> shuffled(const Csr<double>&);

std::vector<int> diagonal_positions(const CsrArrays<double>& matrix) {
    if (matrix.rows != matrix.columns) throw Skipped("the matrix is not square");
    std::vector<int> positions(matrix.rows);
    int first_zero = matrix.rows;
#pragma omp parallel for reduction(min : first_zero)
    for (int row = 0; row < matrix.rows; ++row) {
        const int* end = matrix.col_idxs + matrix.row_ptrs[row + 1];
        const int* found = std::find(matrix.col_idxs + matrix.row_ptrs[row], end, row);
        positions[row] = static_cast<int>(found - matrix.col_idxs);
        if (found == end || matrix.values[positions[row]] == 0) first_zero = std::min(first_zero, row);
    }
    if (first_zero < matrix.rows) {
        throw Skipped(fmt::format("Jacobi needs a diagonal, and that of row {} is zero", first_zero));
    }
    return positions;
}

bool suits_cg(const Csr<double>& matrix, const std::vector<int>& diagonal) {
    const CsrArrays<double> a(matrix);
    const Dense<double> left = probe_vector<double>(matrix.executor(), a.rows, 1);
    const Dense<double> right = probe_vector<double>(matrix.executor(), a.rows, 2);
    const double* u = left.data();
    const double* v = right.data();

    // uᵀAv − vᵀAu vanishes for a symmetric matrix, and is otherwise a sum of terms of random sign.
    double difference = 0;
    double squares = 0;
    bool positive = true;
#pragma omp parallel for reduction(+ : difference, squares) reduction(&& : positive)
    for (int row = 0; row < a.rows; ++row) {
        const double term = u[row] * a.row_times(row, v) - v[row] * a.row_times(row, u);
        difference += term;
        squares += a.values[diagonal[row]] * a.values[diagonal[row]];
        positive = positive && a.values[diagonal[row]] > 0;
    }
    return positive && std::abs(difference) <= 1e-11 * std::sqrt(squares);
}

int block_size(const CsrArrays<double>& matrix) {
    int size = 8;
    while (size > 1 && !has_blocks(matrix, size)) --size;
    return size;
}

}  // namespace hornbeam::bench
