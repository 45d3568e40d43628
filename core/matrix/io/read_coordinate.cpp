#include <fmt/core.h>

#include "core/matrix/io/assemble.hpp"
#include "core/matrix/io/same_file.hpp"
#include "core/matrix/io/underflows.hpp"

namespace hornbeam::detail::io {
namespace {

/// The first entries of a block that lie below and above the diagonal, where the file has a symmetry.
struct Triangles {
    std::optional<Index> first_below;
    std::optional<Index> first_above;
};

/// Appends a block's entries, and their mirror images.
template <Value V, class I>
Triangles parse_triplets(auto scanner, const MatrixMarketFile& file, Index block,
                         std::vector<Triplet<V, I>>& triplets, Underflows& underflows) {
    const MatrixMarketHeader header = file.header;
    const bool is_vector = file.is_vector;
    Triangles triangles;
    while (scanner.find_entry()) {
        const auto row = static_cast<I>(scanner.index(header.size.rows, "row index"));
        const auto column =
            static_cast<I>(is_vector ? 0 : scanner.index(header.size.columns, "column index"));
        const V value = scanner.template value<V>(header.field);
        if (scanner.underflowed()) underflows.note({row, column}, block, scanner.finished_entries());
        triplets.emplace_back() = {row, column, value};
        if (header.symmetry != Symmetry::general && row != column) {
            triplets.emplace_back() = {column, row, mirrored(value, header.symmetry)};
            std::optional<Index>& first = row > column ? triangles.first_below : triangles.first_above;
            if (!first) first = scanner.finished_entries();
        } else if (header.symmetry == Symmetry::skew_symmetric && value != V{0}) {
            throw BadLine("this entry is on the diagonal of a skew-symmetric matrix, and is not zero");
        }
        scanner.finish_entry(header.field);
    }
    return triangles;
}

/// A file that lists both triangles under a symmetric banner would get doubled off-diagonal entries, so it is
/// refused.
void check_one_triangle(const MatrixMarketFile& file, const Body& body, std::span<const Triangles> blocks,
                        FilePosition repeated) {
    Index line_below = 0;
    Index line_above = 0;
    for (Index block = std::ssize(blocks) - 1; block >= 0; --block) {
        if (const auto entry = blocks[block].first_below) line_below = body.line_of(block, *entry);
        if (const auto entry = blocks[block].first_above) line_above = body.line_of(block, *entry);
    }
    if (line_below == 0 || line_above == 0) return;
    file.refuse(
        std::max(line_below, line_above),
        fmt::format(
            "this entry and that of line {} lie in opposite triangles, and entry ({}, {}) is given twice "
            "once mirrored; list one triangle, or write \"general\" in the banner",
            std::min(line_below, line_above), repeated.row + 1, repeated.column + 1));
}

template <Value V>
void check_underflows(Underflows& underflows, const Body& body, const Csr<V>& kept, const RowChoice* choice) {
    if (!underflows.any()) return;
    const IndexReader row_ptrs(kept.row_ptrs());
    const IndexReader col_idxs(kept.col_idxs());
    const V* values = kept.values().data();
    const Index rows = kept.rows();
    for (Index place = 0; place < rows; ++place) {
        const Index row = row_in_file(choice, place);
        for (Index k = row_ptrs[place]; k < row_ptrs[place + 1]; ++k)
            underflows.compare({row, col_idxs[k]}, values[k]);
    }
    underflows.check(body, choice != nullptr ? choice->ranks : Ranks(), precision_name<Real<V>>);
}

template <Value V, class I>
Csr<V> read_triplets(MatrixMarketFile& file, Target target, const RowChoice* choice, const Executor& host) {
    using Entry = Triplet<V, I>;
    const Size size{choice != nullptr ? choice->count : file.header.size.rows, file.header.size.columns};
    const Bands bands(size.rows, file.header.entries);
    Body body(file, host);
    std::vector<BandedTriplets<V, I>> blocks;
    std::vector<Triangles> triangles;
    Underflows underflows(file, target);
    std::atomic<std::uint64_t> fingerprint = 0;
    std::vector<std::vector<Entry>> scratch(host.threads());
    body.parse([&](auto scanner, Index block, Index thread) {
        std::vector<Entry> triplets = std::move(scratch[thread]);
        triplets.clear();
        body.store_result(triangles, block, parse_triplets(scanner, file, block, triplets, underflows));
        if (choice != nullptr) {
            std::uint64_t sum = 0;
            for (Entry& entry : triplets) {
                sum += entry_fingerprint({entry.row, entry.column}, entry.value);
                entry.row = static_cast<I>(choice->place_of(entry.row));
            }
            fingerprint += sum;
            std::erase_if(triplets, [](const Entry& entry) { return entry.row < 0; });
        }
        body.store_result(blocks, block,
                          BandedTriplets<V, I>(triplets, bands, body.keep<Entry>(triplets.size())));
        scratch[thread] = std::move(triplets);
    });
    if (choice != nullptr) require_same_entries(file, choice->ranks, fingerprint + underflows.fingerprint());

    const CsrAssembler<V, I> assembler(host, size, bands, blocks, choice);
    const Duplicates duplicates = assembler.duplicates();
    if (duplicates.off_diagonal) check_one_triangle(file, body, triangles, *duplicates.off_diagonal);
    if (duplicates.overflow) {
        throw InvalidInput(fmt::format(
            "{}: the lines that give entry ({}, {}) sum to a value too large for {}", file.path,
            duplicates.overflow->row + 1, duplicates.overflow->column + 1, precision_name<Real<V>>));
    }
    Csr<V> matrix = assembler.matrix();
    check_underflows(underflows, body, matrix, choice);
    return matrix;
}

}  // namespace

template <Value V>
Csr<V> read_coordinate(MatrixMarketFile& file, Target target, const RowChoice* choice, const Executor& host) {
    // The row count must fit the index type too, so that the matrix can be transposed.
    const bool narrow =
        std::in_range<std::int32_t>(std::max(file.header.size.rows, file.header.size.columns));
    return narrow ? read_triplets<V, std::int32_t>(file, target, choice, host)
                  : read_triplets<V, Index>(file, target, choice, host);
}

template Csr<float> read_coordinate(MatrixMarketFile&, Target, const RowChoice*, const Executor&);
template Csr<double> read_coordinate(MatrixMarketFile&, Target, const RowChoice*, const Executor&);
template Csr<std::complex<float>> read_coordinate(MatrixMarketFile&, Target, const RowChoice*,
                                                  const Executor&);
template Csr<std::complex<double>> read_coordinate(MatrixMarketFile&, Target, const RowChoice*,
                                                   const Executor&);

}  // namespace hornbeam::detail::io
