#include <fmt/core.h>

#include <algorithm>

#include "core/base/instantiate.hpp"
#include "core/base/traps.hpp"
#include "core/matrix/io/indices.hpp"
#include "core/matrix/io/same_file.hpp"
#include "core/matrix/io/some_rows.hpp"

namespace hornbeam {
namespace detail::io {
namespace {

void check_implied_zeros(const MatrixMarketFile& file, Target target) {
    const MatrixMarketHeader& header = file.header;
    const auto [rows, columns] = header.size;
    const Index limit = file.limits.max_implied_zeros;
    const bool fills_zeros = target == Target::dense && header.format == Format::coordinate;
    Index elements = rows;
    const bool overflow = fills_zeros && __builtin_mul_overflow(rows, std::max<Index>(columns, 1), &elements);
    if (!overflow && elements - header.entries <= limit) return;
    file.refuse(
        file.size_line,
        fmt::format(
            "a {} {} x {} matrix with {} entries is past the limit of {} {} (ReadLimits::max_implied_zeros)",
            fills_zeros ? "dense" : "sparse", rows, columns, header.entries, limit,
            fills_zeros ? "unlisted zeros" : "empty rows"));
}

/// Checks that the body can be read, and marks it as read. A failed check consumes nothing, so the caller may
/// retry with another type.
void take_body(MatrixMarketFile& file, Target target, bool complex_values) {
    if (file.header.field == Field::complex && !complex_values) {
        file.refuse(file.banner_line, "the entries are complex, and cannot be read as real values");
    }
    check_implied_zeros(file, target);
    if (file.body_taken.test_and_set()) {
        throw InvalidInput(fmt::format("the entries of {} have been read already; open it again", file.path));
    }
}

template <Value V>
Csr<V> without_zeros(const Dense<V>& dense) {
    const Executor& host = dense.executor();
    const auto [rows, columns] = dense.size();
    const V* elements = dense.data();
    const Index count = rows * columns - std::count(elements, elements + rows * columns, V{0});

    const IndexWriter row_ptrs(host, rows + 1, count);
    const IndexWriter col_idxs(host, count, std::max(rows, columns));
    const Array<V> values = uninitialized_array<V>(host, count);
    V* kept = values.mutable_data();
    Index next = 0;
    row_ptrs.set(0, 0);
    for (Index row = 0; row < rows; ++row) {
        for (Index column = 0; column < columns; ++column) {
            if (elements[column * rows + row] == V{0}) continue;
            col_idxs.set(next, column);
            kept[next++] = elements[column * rows + row];
        }
        row_ptrs.set(row + 1, next);
    }
    return {dense.size(), row_ptrs.indices(), col_idxs.indices(), values};
}

template <Value V>
Dense<V> with_zeros(const Csr<V>& sparse) {
    Dense<V> dense(sparse.executor(), sparse.size());
    const IndexReader row_ptrs(sparse.row_ptrs());
    const IndexReader col_idxs(sparse.col_idxs());
    const V* values = sparse.values().data();
    V* elements = dense.mutable_data();
    const Index rows = dense.rows();
    for (Index row = 0; row < rows; ++row) {
        for (Index k = row_ptrs[row]; k < row_ptrs[row + 1]; ++k)
            elements[col_idxs[k] * rows + row] = values[k];
    }
    return dense;
}

template <Target target, Value V>
auto read_as(MatrixMarketFile& file, const Executor& exec, const RowChoice* choice = nullptr) {
    const HeldTraps held;
    take_body(file, target, is_complex<V>);
    const Executor host = exec.master();
    const bool is_array = file.header.format == Format::array;
    if constexpr (target == Target::csr) {
        return delivered(exec, is_array ? without_zeros(read_array<V>(file, target, choice, host))
                                        : read_coordinate<V>(file, target, choice, host));
    } else {
        return delivered(exec, is_array ? read_array<V>(file, target, choice, host)
                                        : with_zeros(read_coordinate<V>(file, target, choice, host)));
    }
}

}  // namespace

void SomeRows::require_same_size(const MatrixMarketReader& reader, const Ranks& ranks) {
    io::require_same_size(*reader.file_, ranks);
}

template <Value V>
Csr<V> SomeRows::read_csr(const Executor& exec) const {
    return read_as<Target::csr, V>(file_, exec, &choice_);
}

template <Value V>
Dense<V> SomeRows::read_dense(const Executor& exec) const {
    return read_as<Target::dense, V>(file_, exec, &choice_);
}

#define HB_SOME_ROWS(V)                                        \
    template Csr<V> SomeRows::read_csr(const Executor&) const; \
    template Dense<V> SomeRows::read_dense(const Executor&) const
HB_FOR_EACH_VALUE(HB_SOME_ROWS);

}  // namespace detail::io

MatrixMarketReader::MatrixMarketReader(const std::string& path, const ReadLimits& limits, FileRole role)
    : file_(std::make_shared<detail::io::MatrixMarketFile>(path, limits, role)) {}

const MatrixMarketHeader& MatrixMarketReader::header() const { return file_->header; }

template <Value V>
Csr<V> MatrixMarketReader::read_csr(const Executor& exec) const {
    return detail::io::read_as<detail::io::Target::csr, V>(*file_, exec);
}

template <Value V>
Dense<V> MatrixMarketReader::read_dense(const Executor& exec) const {
    return detail::io::read_as<detail::io::Target::dense, V>(*file_, exec);
}

template Csr<float> MatrixMarketReader::read_csr(const Executor&) const;
template Csr<double> MatrixMarketReader::read_csr(const Executor&) const;
template Csr<std::complex<float>> MatrixMarketReader::read_csr(const Executor&) const;
template Csr<std::complex<double>> MatrixMarketReader::read_csr(const Executor&) const;

template Dense<float> MatrixMarketReader::read_dense(const Executor&) const;
template Dense<double> MatrixMarketReader::read_dense(const Executor&) const;
template Dense<std::complex<float>> MatrixMarketReader::read_dense(const Executor&) const;
template Dense<std::complex<double>> MatrixMarketReader::read_dense(const Executor&) const;

}  // namespace hornbeam
