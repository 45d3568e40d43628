#include <algorithm>
#include <mutex>

#include "core/matrix/csr/csr_kernels_impl.hpp"
#include "core/matrix/packed/fill_kernels_impl.hpp"
#include "omp/install.hpp"
#include "omp/rows.hpp"
#include "omp/slicing.hpp"

namespace hornbeam::detail::omp {
namespace {

/// Short vectors lie in one core's cache, and moving them costs what their rows' part of the product would
/// gain. So only the entries count then.
template <class T>
bool is_shared(const Product<T>& product, Index entries) {
    const Size size = product.y.size;
    return size.rows >= Threads::least_shared_rows || entries * size.columns >= Threads::least_shared_entries;
}

/// Merge-path CSR SpMV: each thread gets the same number of entries, however they are spread over the rows.
template <class T>
class Balanced final : public Multiplier<T> {
public:
    Balanced(const Parallel& on, CsrData<T> matrix) : on_(on), matrix_(matrix) {
        const Pattern& a = matrix.pattern;
        const Index work = std::clamp<Index>((a.entries + a.size.rows) / 256, 2048, 16384);
        const Tiling tiling{work, work / 2};
        for (Index tile = 0; tile <= tiling.tiles(a); ++tile) cuts_.push_back(tiling.cut(a, tile));
        cuts_rows_ = std::ranges::any_of(cuts_, [&](Cut cut) { return cut.entry > a.row_ptrs[cut.row]; });
    }

    bool multiply(const Product<T>& product) override {
        const Index tiles = std::ssize(cuts_) - 1;
        const Index columns = product.x.size.columns;
        std::vector<T> carries(cuts_rows_ ? tiles * columns : 0);
        const bool shared = is_shared(product, Threads::gather_cost * matrix_.pattern.entries);
        on_.threads().share(tiles, shared, [&](Index first, Index last) {
            for (Index tile = first; tile < last; ++tile) {
                for (Index column = 0; column < columns; ++column) {
                    const T carry = on_.simd<T>().csr(matrix_, product, column, cuts_[tile], cuts_[tile + 1]);
                    if (cuts_rows_) carries[tile * columns + column] = carry;
                }
            }
        });
        for (Index k = 0; k < std::ssize(carries); ++k) {
            if (carries[k] == T{0}) continue;
            product.y(matrix_.result_row(cuts_[k / columns + 1].row), k % columns) +=
                product.alpha * carries[k];
        }
        return false;
    }

private:
    Parallel on_;
    CsrData<T> matrix_;
    std::vector<Cut> cuts_;
    bool cuts_rows_ = false;
};

template <class T>
class ParallelCsr final : public PortableCsr<ParallelRows, T> {
public:
    explicit ParallelCsr(const Parallel& on) : PortableCsr<ParallelRows, T>(ParallelRows(on)) {}

    [[nodiscard]] std::unique_ptr<Multiplier<T>> multiplier(CsrData<T> matrix,
                                                            Routine /*routine*/) const override {
        return std::make_unique<Balanced<T>>(this->on(), matrix);
    }

    /// The sums are whole numbers, so their order does not matter.
    [[nodiscard]] ExponentSum row_weights(CsrData<T> matrix, Real<T>* weights) const override {
        const Pattern& a = matrix.pattern;
        return this->on().template sum_segments<ExponentSum>(
            a.size.rows, a.entries >= Threads::least_shared_entries, [&](Index first, Index last) {
                ExponentSum sum{};
                for_rows_by_length(a.row_ptrs, first, last, [&sum, matrix, weights](Index row) {
                    sum += weigh_row(SerialTeam{}, matrix, row, weights);
                });
                return sum;
            });
    }
};

class ParallelPattern final : public PortablePattern<Parallel> {
public:
    explicit ParallelPattern(const Parallel& on) : PortablePattern(on), on_(on) {}

    [[nodiscard]] std::uint64_t fingerprint(Words outer, Words inner) const override {
        const auto sum_of = [&](Words words, Index first) {
            const Index whole = words.count / 2;
            const std::uint64_t odd = whole < words.pairs() ? mix(words.pair(whole), first + whole) : 0;
            return on_.fingerprint<double>(words.data, whole, first) + odd;
        };
        return sum_of(outer, 0) + sum_of(inner, outer.pairs());
    }

private:
    Parallel on_;
};

template <class T>
class ParallelPacked final : public PortableFill<Parallel, T> {
public:
    using PortableFill<Parallel, T>::PortableFill;

    [[nodiscard]] BandProperties fill_band(CsrData<T> matrix, Diagonals diagonals,
                                           BandTarget<T> target) const override {
        const DiagonalIndex index(diagonals);
        const Index rows = matrix.pattern.size.rows;
        const bool shared =
            rows >= Threads::least_shared_rows || matrix.pattern.entries >= Threads::least_shared_entries;
        const Segments segments(rows);
        // These sums are integers, so their order does not matter.
        BandSums total{};
        std::mutex mutex;
        this->on().threads().share(segments.count(), shared, [&](Index first, Index last) {
            const BandSums own = this->on().template simd<T>().fill_band(
                matrix, index, target, segments.begin(first), segments.begin(last));
            const std::scoped_lock lock(mutex);
            total += own;
        });
        return band_properties_of<T>(total);
    }

    void fill_slices(CsrData<T> matrix, Selection selection, Slices slices, T* values) const override {
        for_held_entries(this->on().threads(), matrix.pattern, selection, slices, [&](Index /*window*/) {
            return [=](Index entry, Index position) { values[position] = matrix.values[entry]; };
        });
    }

    /// Partitions the rows as the vector passes do, so that each thread finds its own rows in cache.
    void multiply_band(const Band<T>& band, const Product<T>& product) const override {
        const Index rows = band.size.rows;
        const auto dots = this->on().template sum_segments<ProductDots<T>>(
            rows, is_shared(product, rows * std::ssize(band.terms)), [&](Index begin, Index end) {
                return this->on().template simd<T>().band(band, product, begin, end);
            });
        if (product.dots != nullptr) *product.dots = dots;
    }

    void multiply_slices(const Slices& slices, const T* values, const Product<T>& product) const override {
        const Segments segments(slices.rows, window_rows);
        const auto cost_before = [&](Index segment) {
            const Index row = segments.begin(segment);
            return Threads::gather_cost * (slices.starts[divide_up(row, slice_rows)] + row);
        };
        const Index entries = slices.starts[divide_up(slices.rows, slice_rows)];
        std::array<ProductDots<T>, Segments::most> parts;
        this->on().threads().share_by_cost(
            segments.count(), is_shared(product, Threads::gather_cost * entries), cost_before,
            [&](Index first, Index last) {
                for (Index s = first; s < last; ++s)
                    parts[s] = this->on().template simd<T>().slices(slices, values, product,
                                                                    segments.begin(s), segments.begin(s + 1));
            });
        if (product.dots != nullptr) *product.dots = total_of(parts, segments);
    }
};

}  // namespace

void install_matrices(KernelTable& table, const Parallel& on) {
    table.add<ParallelPattern>(on);
    table.add<WindowLayout>(on);
    KernelTable::for_each_type([&]<class T>() {
        table.add<ParallelCsr<T>>(on);
        table.add<ParallelPacked<T>>(on);
    });
}

}  // namespace hornbeam::detail::omp
