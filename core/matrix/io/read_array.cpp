#include <algorithm>

#include "core/matrix/io/same_file.hpp"
#include "core/matrix/io/underflows.hpp"
#include "core/runtime/access.hpp"
#include "core/runtime/parallel.hpp"

namespace hornbeam::detail::io {
namespace {

/// Walks through an array's entries as its file lists them: by columns, and with a symmetry only those of the
/// lower triangle.
class ArrayCursor {
public:
    explicit ArrayCursor(const MatrixMarketHeader& header)
        : size_(header.size), symmetry_(header.symmetry), position_{first_row(0), 0} {}

    /// Entries are asked for in rising order.
    FilePosition at(Index entry) {
        auto& [row, column] = position_;
        row += entry - std::exchange(entry_, entry);
        while (row >= size_.rows && size_.rows > 0 && column < size_.columns)
            row += first_row(++column) - size_.rows;
        return position_;
    }

private:
    [[nodiscard]] Index first_row(Index column) const {
        if (symmetry_ == Symmetry::general) return 0;
        return symmetry_ == Symmetry::skew_symmetric ? column + 1 : column;
    }

    Size size_;
    Symmetry symmetry_;
    FilePosition position_;
    Index entry_ = 0;
};

/// Puts `values`, which start at entry `first` of a lower triangle, in both triangles.
template <Value V>
void unfold_triangle(std::span<const V> values, Index first, const MatrixMarketHeader& header, V* matrix) {
    const Index order = header.size.rows;
    ArrayCursor cursor(header);
    for (const V value : values) {
        const auto [row, column] = cursor.at(first++);
        matrix[row * order + column] = mirrored(value, header.symmetry);
        matrix[column * order + row] = value;
    }
}

template <Value V>
void check_underflows(Underflows& underflows, const Body& body, const Dense<V>& kept,
                      const RowChoice* choice) {
    if (!underflows.any()) return;
    const auto [rows, columns] = kept.size();
    const V* values = kept.data();
    for (Index column = 0; column < columns; ++column) {
        for (Index place = 0; place < rows; ++place)
            underflows.compare({row_in_file(choice, place), column}, *values++);
    }
    underflows.check(body, choice != nullptr ? choice->ranks : Ranks(), precision_name<Real<V>>);
}

/// An entry's row follows from the number of those before it, so one thread parses them in order.
template <Value V>
Dense<V> read_chosen_rows(MatrixMarketFile& file, Target target, const RowChoice& choice,
                          const Executor& host) {
    const MatrixMarketHeader& header = file.header;
    std::vector<std::pair<Index, V>> kept;
    const auto keep = [&](Index i, Index j, V value) {
        if (const Index place = choice.place_of(i); place >= 0)
            kept.emplace_back(j * choice.count + place, value);
    };
    Underflows underflows(file, target);
    std::uint64_t fingerprint = 0;
    ArrayCursor cursor(header);
    Index entry = 0;
    Body body(file, host);
    body.parse(
        [&](auto scanner, Index block, Index /*thread*/) {
            while (scanner.find_entry()) {
                const auto [row, column] = cursor.at(entry++);
                const V value = scanner.template value<V>(header.field);
                if (scanner.underflowed()) underflows.note({row, column}, block, scanner.finished_entries());
                scanner.finish_entry(header.field);
                if (header.symmetry != Symmetry::general && row != column) {
                    const V image = mirrored(value, header.symmetry);
                    fingerprint += entry_fingerprint({column, row}, image);
                    keep(column, row, image);
                }
                fingerprint += entry_fingerprint({row, column}, value);
                keep(row, column, value);
            }
        },
        1);
    require_same_entries(file, choice.ranks, fingerprint + underflows.fingerprint());

    Dense<V> rows(host, {choice.count, header.size.columns});
    V* entries = rows.mutable_data();
    for (const auto& [position, value] : kept) entries[position] = value;
    check_underflows(underflows, body, rows, &choice);
    return rows;
}

}  // namespace

template <Value V>
Dense<V> read_array(MatrixMarketFile& file, Target target, const RowChoice* choice, const Executor& host) {
    if (choice != nullptr) return read_chosen_rows<V>(file, target, *choice, host);
    const MatrixMarketHeader& header = file.header;
    Body body(file, host);
    std::vector<std::span<const V>> pieces;
    std::vector<std::vector<Index>> underflowed;
    std::vector<std::vector<V>> scratch(host.threads());
    body.parse([&](auto scanner, Index block, Index thread) {
        std::vector<V> values = std::move(scratch[thread]);
        values.clear();
        std::vector<Index> tiny_entries;
        while (scanner.find_entry()) {
            values.push_back(scanner.template value<V>(header.field));
            if (scanner.underflowed()) tiny_entries.push_back(scanner.finished_entries());
            scanner.finish_entry(header.field);
        }
        const std::span<V> kept = body.keep<V>(values.size());
        std::ranges::copy(values, kept.begin());
        body.store_result<std::span<const V>>(pieces, block, kept);
        body.store_result(underflowed, block, std::move(tiny_entries));
        scratch[thread] = std::move(values);
    });

    Underflows underflows(file, target);
    ArrayCursor cursor(header);
    for (Index block = 0; block < std::ssize(underflowed); ++block) {
        for (const Index entry : underflowed[block])
            underflows.note(cursor.at(body.first_entry(block) + entry), block, entry);
    }

    const Index rows = header.size.rows;
    const Array<V> entries = uninitialized_array<V>(host, rows * header.size.columns);
    V* matrix = entries.mutable_data();
    parallel_for(host, std::ssize(pieces), [&](Index block) {
        if (header.symmetry == Symmetry::general) {
            std::ranges::copy(pieces[block], matrix + body.first_entry(block));
        } else {
            unfold_triangle(pieces[block], body.first_entry(block), header, matrix);
        }
    });
    if (header.symmetry == Symmetry::skew_symmetric) {
        for (Index row = 0; row < rows; ++row) matrix[row * rows + row] = V{0};
    }
    Dense<V> dense(entries, header.size, strides_of(header.size, Order::column_major));
    check_underflows(underflows, body, dense, nullptr);
    return dense;
}

template Dense<float> read_array(MatrixMarketFile&, Target, const RowChoice*, const Executor&);
template Dense<double> read_array(MatrixMarketFile&, Target, const RowChoice*, const Executor&);
template Dense<std::complex<float>> read_array(MatrixMarketFile&, Target, const RowChoice*, const Executor&);
template Dense<std::complex<double>> read_array(MatrixMarketFile&, Target, const RowChoice*, const Executor&);

}  // namespace hornbeam::detail::io
