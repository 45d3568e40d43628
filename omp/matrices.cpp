#include <algorithm>

#include "core/csr/portable.hpp"
#include "core/pack/portable_fill.hpp"
#include "omp/install.hpp"

namespace hornbeam::detail::omp {
namespace {

/// Gives each thread as many entries as the next, however they fall in rows.
template <class T>
class Balanced final : public Multiplier<T> {
public:
    Balanced(const Parallel& on, CsrData<T> matrix) : on_(on), matrix_(matrix) {
        const Pattern& a = matrix.pattern;
        const Index work = std::clamp<Index>((a.entries + a.size.rows) / 256, 2048, 16384);
        const Tiling tiling{work, work / 2};
        for (Index tile = 0; tile <= tiling.tiles(a); ++tile) cuts_.push_back(tiling.cut(a, tile));
    }

    bool multiply(const Product<T>& product) override {
        const Index tiles = std::ssize(cuts_) - 1;
        const Index columns = product.x.size.columns;
        std::vector<T> carries(tiles * columns);
        const bool shared = matrix_.pattern.entries * columns >= Threads::least_shared_entries;
        on_.threads().share(tiles, shared, [&](Index first, Index last) {
            for (Index k = first * columns; k < last * columns; ++k) {
                carries[k] = on_.simd<T>().csr(matrix_, product, k % columns, cuts_[k / columns],
                                               cuts_[k / columns + 1]);
            }
        });
        for (Index k = 0; k < tiles * columns; ++k) {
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
};

template <class T>
class ParallelCsr final : public PortableCsr<Parallel, T> {
public:
    using PortableCsr<Parallel, T>::PortableCsr;

    [[nodiscard]] std::unique_ptr<Multiplier<T>> multiplier(CsrData<T> matrix,
                                                            Routine /*routine*/) const override {
        return std::make_unique<Balanced<T>>(this->on(), matrix);
    }
};

template <class T>
class ParallelPacked final : public PortableFill<Parallel, T> {
public:
    using PortableFill<Parallel, T>::PortableFill;

    [[nodiscard]] BandFacts fill_band(CsrData<T> matrix, Diagonals diagonals,
                                      BandTarget<T> target) const override {
        const DiagonalIndex index(diagonals);
        const Index rows = matrix.pattern.size.rows;
        const bool shared =
            rows >= Threads::least_shared_rows || matrix.pattern.entries >= Threads::least_shared_entries;
        return facts_of<T>(
            this->on().template sum_segments<BandSums>(rows, shared, [&](Index begin, Index end) {
                return this->on().template simd<T>().fill_band(matrix, index, target, begin, end);
            }));
    }

    void multiply_band(const Band<T>& band, const Product<T>& product) const override {
        over_rows(product, band.size.rows * std::ssize(band.terms), [&](Index begin, Index end) {
            return this->on().template simd<T>().band(band, product, begin, end);
        });
    }

    void multiply_slices(const Slices& slices, const T* values, const Product<T>& product) const override {
        // A gathered entry costs about as much as three on a diagonal.
        over_rows(product, 3 * slices.entries, [&](Index begin, Index end) {
            return this->on().template simd<T>().slices(slices, values, product, begin, end);
        });
    }

private:
    /// Shares the rows as the vector passes do, so that each thread keeps to its own.
    template <class Rows>
    void over_rows(const Product<T>& product, Index entries, const Rows& rows) const {
        const Size size = product.y.size;
        const bool shared = size.rows >= Threads::least_shared_rows ||
                            entries * size.columns >= Threads::least_shared_entries;
        const auto dots = this->on().template sum_segments<ProductDots<T>>(size.rows, shared, rows);
        if (product.dots != nullptr) *product.dots = dots;
    }
};

}  // namespace

void install_matrices(KernelTable& table, const Parallel& on) {
    table.pattern = std::make_shared<PortablePattern<Parallel>>(on);
    table.layout = std::make_shared<PortableLayout<Parallel>>(on);
    table.for_each_type([&]<class T>(Kernels<T>& kernels) {
        kernels.csr = std::make_shared<ParallelCsr<T>>(on);
        kernels.packed = std::make_shared<ParallelPacked<T>>(on);
    });
}

}  // namespace hornbeam::detail::omp
