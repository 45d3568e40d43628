#pragma once

// The passes of the convergence check. A row's *size* is its entry of |A||x| + |b|, and its *weight* the
// inverse of its largest entry.

#include "core/base/atomic.hpp"
#include "core/base/sums.hpp"
#include "core/base/views.hpp"
#include "core/runtime/backend.hpp"

namespace hornbeam::detail {

/// One bin of the histogram of row sizes: the rows whose sizes lie within one factor of 4.
struct SizeBand {
    static constexpr int bits = 2;
    /// Added to a binary exponent, it makes that of any normal number positive.
    static constexpr int bias = 1028;
    static constexpr int count = 2 * bias / bits + 1;

    /// The largest binary exponent of any row's largest entry, and the negated smallest. Both are biased, so
    /// an empty band has zeros.
    Word heaviest;
    Word lightest;
    Word is_loaded;  ///< Whether b is a visible part of some row's size.
    Word samples;
    Word loaded_samples;
};

/// The rows whose keys lie in [least, bound).
struct RowGroup {
    double least = 0;
    double bound = 0;
    /// A power of two near the largest size. Sums of squares are taken in this unit.
    double unit = 1;
    /// The largest matrix entry in the group's largest rows, and the ratio of the lightest row's entries to
    /// it.
    double top_entry = 1;
    double depth = 1;

    [[nodiscard]] HB_INLINE bool holds(double key) const { return key >= least && key < bound; }

    /// The scale against which a row's residual is measured, in `unit`. A row that is small because its
    /// matrix entries are small uses its own size. A row that is small because x decays there uses the size
    /// of the group's largest rows.
    [[nodiscard]] HB_INLINE double reference(double size, double weight) const {
        return larger(size / unit, smaller(larger(1 / (weight * top_entry), depth), 1.0));
    }
};

/// |aᵢᵢ xᵢ| is about 2^−drop of its row's size. A byte holds that well enough.
using DiagonalDrop = std::uint8_t;
inline constexpr DiagonalDrop no_diagonal = 255;

/// The vectors of one column. Those that may be missing are null.
template <class T>
struct RowData {
    Index rows = 0;
    const T* b = nullptr;
    const T* r = nullptr;
    const T* first_r = nullptr;  ///< The residual of the guess.
    const Real<T>* sizes = nullptr;
    const DiagonalDrop* drops = nullptr;
    const Real<T>* weights = nullptr;
    /// What the rows are grouped by: their sizes, or the largest size in their component.
    const Real<T>* keys = sizes;
};

/// Sums over a RowGroup.
struct GroupSums {
    /// Of r, b, the sizes and the diagonal terms.
    Sums<double, 4> squares;
    /// The sums of squares of the first residual and of r / reference; the number of rows; the number of
    /// doubtful rows.
    Sums<double, 4> others;
};

/// One column of a least-squares problem. Each vector has an entry for each unknown.
template <class T>
struct LeastSquaresData {
    Index unknowns;
    const T* gradient;  ///< Aᴴr
    const Real<T>* column_norms;
    const Real<T>* sizes;  ///< |A|ᴴ times the rows' sizes.
    /// |A|ᴴ|r|, leaving out the rows that are already fitted: for the group of rows that contributes least,
    /// and for all groups. Both are null if the rows are alike.
    const Real<T>* misfits;
    const Real<T>* total_misfits;
    double per_norm;    ///< A gradient may be so large for each unit of its column's norm,
    double per_misfit;  ///< and so large for each unit of misfit.
    double per_size;    ///< What rounding excuses, for each unit of size,
    double most_noise;  ///< while that is at most so many times the misfit.
    /// A further limit on every gradient, as far as rounding allows.
    double most_gradient;
};

template <class T>
class ConvergenceKernels : public KernelSet<ConvergenceKernels<T>> {
public:
    using R = Real<T>;

    /// sizes ← scale · |A||x| + |b|. `b` and `drops` may be null.
    virtual void absolute_product(CsrData<T> a, double scale, const T* x, const T* b, R* sizes,
                                  DiagonalDrop* drops) const = 0;
    /// The 2-norms of the rows, times `scale`.
    virtual void row_norms(CsrData<T> a, const R* weights, double scale, R* norms) const = 0;
    /// The first row without a nonzero entry in which |b| is above `limit`, or the number of rows.
    [[nodiscard]] virtual Index find_empty_row(CsrData<T> a, const T* b, double limit) const = 0;

    /// Σ |x[i]| |y[i]|, in double precision.
    [[nodiscard]] virtual double absolute_dot(const T* x, const T* y, Index rows) const = 0;

    /// y ← scale · x, each entry times a random number near 1 or −1. A null x holds ones.
    virtual void randomise(const T* x, double scale, Index seed, MultiVectorView<T> y) const = 0;
    /// sizes += scale · |y|
    virtual void add_absolute(MultiVectorView<const T> y, double scale, R* sizes) const = 0;
    /// to ← 1 / from, and 0 where that is 0.
    virtual void invert(const R* from, Index count, R* to) const = 0;

    /// Counts the rows whose residual is above rounding, and also above `per_size` times their size or
    /// `per_diagonal` times their diagonal term. The second result is Σ (size / unit)².
    [[nodiscard]] virtual Pair<double> count_inexact(RowData<T> data, double per_size, double per_diagonal,
                                                     double unit) const = 0;
    /// Adds the rows to the histogram, whose bin edges are 2^shift times powers of 4. One row in `stride` is
    /// counted as a sample. `data.b` may be null.
    virtual void survey(RowData<T> data, int shift, Index stride, SizeBand* bands) const = 0;
    /// A row is in doubt if its residual is above `doubtful` times its size.
    virtual void add_up(RowData<T> data, RowGroup group, double doubtful, GroupSums* sums) const = 0;
    /// For the group's rows, norm_weights ← 1 / min(allowance, per_reference · reference).
    virtual void write_norm_weights(RowData<T> data, RowGroup group, double allowance, double per_reference,
                                    R* norm_weights) const = 0;
    /// mask ← 1 in the rows whose keys lie below `bound`, and 0 in the others.
    virtual void write_mask(RowData<T> data, double bound, R* mask) const = 0;

    /// Labels each row with the first row of its connected component, and returns the number of components.
    /// Only entries that are not far below the row's largest off-diagonal entry count as edges.
    [[nodiscard]] virtual Index label_components(CsrData<T> a, Word* labels) const = 0;
    /// Raises tops[label], which holds the bits of a double, to the size of each row with that label. With
    /// `ghost_keys`, it uses the keys of the row's ghost neighbours instead.
    virtual void raise_tops(CsrData<T> a, const Word* labels, const R* sizes, const T* ghost_keys,
                            Word* tops) const = 0;
    virtual void write_keys(Index rows, const Word* labels, const Word* tops, R* keys) const = 0;

    /// y ← 0 within the group. Outside it, y ← the larger of |x| and size · weight, the largest x that the
    /// row's size could hide.
    virtual void bound_others(RowData<T> data, RowGroup group, const T* x, T* y) const = 0;
    /// The largest |r| / (size + least_x / weight).
    [[nodiscard]] virtual double worst_row(RowData<T> data, double least_x) const = 0;

    /// The sum of |weights[i] · v[i]|, or the largest of them. `weights` may be null.
    [[nodiscard]] virtual double absolute_norm(const T* v, const R* weights, Index count,
                                               bool is_sum) const = 0;

    virtual void widen(const R* from, Index count, T* to) const = 0;
    /// y ← r in the group's rows where it is above `fitted` times their size, and 0 elsewhere.
    virtual void select_misfits(RowData<T> data, RowGroup group, double fitted, T* y) const = 0;
    /// Adds one group's misfits to `total`, and keeps the smallest nonzero misfit in `least`.
    virtual void merge_misfits(const R* misfits, Index count, R* least, R* total) const = 0;
    /// The largest ratio of a gradient entry to its allowance: first without an allowance for rounding, then
    /// with it.
    [[nodiscard]] virtual Pair<double> worst_gradient(LeastSquaresData<T> data) const = 0;
};

}  // namespace hornbeam::detail
