#pragma once

#include <atomic>
#include <functional>
#include <optional>

#include "core/matrix/io/text_source.hpp"
#include "core/runtime/ranks.hpp"
#include "hornbeam/matrix_market.hpp"

namespace hornbeam::detail::io {

using Format = MatrixMarketHeader::Format;
using Field = MatrixMarketHeader::Field;
using Symmetry = MatrixMarketHeader::Symmetry;

/// What a file is read into.
enum class Target { csr, dense };

struct FilePosition {
    Index row;
    Index column;
};

/// The entries of a file in another format, as a Matrix Market file would list them. Indices count from 0,
/// and have not been checked. A vector that the header has no use for is empty.
struct DecodedEntries {
    std::vector<Index> rows{};
    std::vector<Index> columns{};
    std::vector<double> real{};
    std::vector<double> imaginary{};
};

/// An open file whose header has been read and checked.
struct MatrixMarketFile {
    MatrixMarketFile(std::string name, const ReadLimits& read_limits, FileRole role);

    /// Throws InvalidInput with the file's name and `line`. The lines of decoded entries are their numbers,
    /// and line 0 is the whole file.
    [[noreturn]] void refuse(Index line, std::string_view cause) const;

    std::string path;
    TextSource source;
    /// If this is set, `source` is not used.
    std::optional<DecodedEntries> decoded;
    ReadLimits limits;
    MatrixMarketHeader header;
    /// Whether the banner says `vector`: there is one column, and the entries have no column index.
    bool is_vector = false;
    Index banner_line = 0;
    Index size_line = 0;
    Index header_comment_bytes = 0;
    std::atomic_flag body_taken;
};

/// Reads the banner and the size line from the file's source.
void read_header(MatrixMarketFile& file);

/// Throws BadLine for a negative count, or one past the limits. Without `entries`, the matrix is dense.
void check_size(Size size, std::optional<Index> entries, const ReadLimits& limits);

/// The error message for a file whose comments and blank lines exceed `limits`.
std::string too_many_comments(const ReadLimits& limits);

/// Entry (j, i) of a matrix whose entry (i, j) is `value`.
template <Value V>
V mirrored(V value, Symmetry symmetry) {
    if constexpr (is_complex<V>) {
        if (symmetry == Symmetry::hermitian) return std::conj(value);
    }
    return symmetry == Symmetry::skew_symmetric ? -value : value;
}

/// The rows of a file that this rank keeps.
struct RowChoice {
    Index count;
    std::function<Index(Index row)> place_of;  ///< The local index, or −1 for a row that is not kept.
    std::function<Index(Index place)> row_at;
    Ranks ranks;  ///< All ranks that read the file together.
};

inline Index row_in_file(const RowChoice* choice, Index place) {
    return choice != nullptr ? choice->row_at(place) : place;
}

/// These read the body of a coordinate or an array file into the memory of `host`. A null `choice` keeps all
/// rows.
template <Value V>
Csr<V> read_coordinate(MatrixMarketFile& file, Target target, const RowChoice* choice, const Executor& host);
template <Value V>
Dense<V> read_array(MatrixMarketFile& file, Target target, const RowChoice* choice, const Executor& host);

}  // namespace hornbeam::detail::io
