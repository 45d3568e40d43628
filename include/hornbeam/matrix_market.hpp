#pragma once

#include <memory>
#include <string>

#include "hornbeam/csr.hpp"

namespace hornbeam {

namespace detail::io {
struct MatrixMarketFile;
class SomeRows;
}  // namespace detail::io

/// Limits on the sizes that a file may declare. Past a limit, reading throws InvalidInput before it
/// allocates. Within the limits, memory is allocated only as entries are read.
struct ReadLimits {
    /// Rows, and columns.
    Index max_dimension = 10'000'000'000;
    /// Entries that the file lists.
    Index max_entries = 100'000'000'000;
    /// Bounds the memory for what a coordinate file does not list: the rows of a Csr, or the elements of a
    /// Dense, in excess of the number of entries.
    Index max_implied_zeros = 250'000'000;
    /// Comments and blank lines together.
    Index max_comment_bytes = 250'000'000;
};

/// The banner and the size line of a Matrix Market file.
struct MatrixMarketHeader {
    enum class Format { coordinate, array };
    enum class Field { real, integer, complex, pattern };
    enum class Symmetry { general, symmetric, skew_symmetric, hermitian };

    Format format = Format::coordinate;
    Field field = Field::real;
    Symmetry symmetry = Symmetry::general;
    Size size{};
    /// Entries that the file lists: one triangle's, unless the symmetry is `general`.
    Index entries = 0;
};

/// Decides which array is read from a file that holds several. Only vectors may be a plain list of numbers.
enum class FileRole { matrix, vectors };

/// A Matrix Market file, plain or gzipped, that is opened once and read once. A program can look at the
/// header before it picks a value type, even when the file is a pipe. A handle: copies share the open file.
///
/// It also takes the formats of PETSc, SciPy, NumPy, MATLAB, Rutherford-Boeing and SuiteSparse, which it
/// tells by their content. "FILE:NAME" names one array of a file.
///
/// Any fault in the file throws InvalidInput, which names the file and the line or entry.
class MatrixMarketReader {
public:
    /// Opens the file and reads its header.
    explicit MatrixMarketReader(const std::string& path, const ReadLimits& limits = {},
                                FileRole role = FileRole::matrix);

    [[nodiscard]] const MatrixMarketHeader& header() const;

    /// Reads the entries, on the threads of `exec.master()`, into a new matrix on `exec`. It holds both
    /// triangles, its rows are sorted, and duplicates are summed in the file's order. Explicit zeros stay,
    /// except those of an array file. Indices are 32-bit where they fit, and else 64-bit.
    ///
    /// Also throws InvalidInput for complex entries if `V` is real, for a number too large for `V`, and if
    /// the entries have been read before. A number that underflows `V` is accepted only if its row and its
    /// column each hold a number that does not.
    template <Value V>
    [[nodiscard]] Csr<V> read_csr(const Executor& exec) const;

    /// As read_csr, into a new column-major block. Its columns are separate vectors, so a whole row may be
    /// too small for `V`.
    template <Value V>
    [[nodiscard]] Dense<V> read_dense(const Executor& exec) const;

private:
    friend detail::io::SomeRows;

    std::shared_ptr<detail::io::MatrixMarketFile> file_;
};

/// These three open a MatrixMarketReader for one call, and throw as it does.
inline MatrixMarketHeader read_matrix_market_header(const std::string& path, const ReadLimits& limits = {}) {
    return MatrixMarketReader(path, limits).header();
}
template <Value V>
Csr<V> read_csr(const Executor& exec, const std::string& path, const ReadLimits& limits = {}) {
    return MatrixMarketReader(path, limits).read_csr<V>(exec);
}
template <Value V>
Dense<V> read_dense(const Executor& exec, const std::string& path, const ReadLimits& limits = {}) {
    return MatrixMarketReader(path, limits, FileRole::vectors).read_dense<V>(exec);
}

/// Writes a Csr as a `coordinate` file and a Dense as an `array` file, from any executor, and gzipped if
/// `path` ends in ".gz". Each number has the fewest digits that read back as the same `V`.
///
/// A file appears whole or not at all, and a failure or a signal leaves an older one as it was. A pipe or a
/// device, such as /dev/stdout, is written directly. Throws InvalidInput if `path` cannot be created, and
/// Error if writing fails.
template <Value V>
void write_matrix_market(const std::string& path, const Csr<V>& matrix);
template <Value V>
void write_matrix_market(const std::string& path, const Dense<V>& matrix);

}  // namespace hornbeam
