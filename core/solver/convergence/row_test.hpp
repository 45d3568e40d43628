#pragma once

#include "core/solver/convergence/assessment.hpp"
#include "core/solver/convergence/components.hpp"
#include "core/solver/convergence/row_groups.hpp"

namespace hornbeam::detail {

/// One column of an iterate, with r = b − Ax.
template <class T>
struct Iterate {
    const T* b;
    const T* x;
    const T* r;
    const T* first_r;  ///< The residual of the guess. Null if the guess is zero.
    /// Scratch with one number for each row, which then holds the row sizes. If null, RowTest allocates its
    /// own.
    Real<T>* room = nullptr;
    /// The part of r in a declared nullspace, which no method can remove. Null without one.
    const T* fixed_r = nullptr;
};

/// What each group of rows must reach.
struct RowDemand {
    double tolerance = 0;
    double absolute_tolerance = 0;
    /// Whether the residual of the guess must also fall by `guess_reduction`.
    bool improves_guess = false;
    double rhs_norm = 1;
    /// Whether to compute Assessment::is_exact.
    bool asks_if_exact = false;
    /// The residual's norm over the most that it may be. Where that is tiny, the groups may not be formed.
    double share_of_threshold = 1;
};

/// Keeps large rows from hiding the residual of small ones. It groups the rows by size, and tests each group
/// separately. All calls are collective, and give every rank the same answer.
template <class T>
class RowTest {
    using R = Real<T>;

public:
    /// `is_equations` is false for least squares, where row i and unknown i have nothing in common.
    RowTest(System<T>& system, bool is_equations)
        : system_(system), absolute_(system), components_(system, absolute_), is_equations_(is_equations) {}

    /// Allocates up front what most solves need, so that a solve does not run out of memory at its very end.
    void reserve();

    [[nodiscard]] Assessment assess(const Iterate<T>& iterate, const RowDemand& demand);

    /// Computes only the rounding floor, in the norm with these row weights.
    [[nodiscard]] double floor_in(const R* norm_weights, const Iterate<T>& iterate);

    // groups(), rows() and weighted_norm() refer to the iterate last assessed.
    [[nodiscard]] std::vector<RowGroup> groups() const;
    [[nodiscard]] const RowData<T>& rows() const { return rows_; }

    struct Norm {
        const R* weights;
        double goal;
        /// Null, or 0 in the rows whose residual the method is to leave alone, and 1 in the others.
        const R* mask;
    };
    /// A weighted norm in which a residual of `goal` passes every group, and also meets `threshold` in the
    /// plain norm as far as rounding allows. The weights are of the order of the matrix's row weights, and
    /// valid until the next assess().
    [[nodiscard]] Norm weighted_norm(double threshold);

    /// The 2-norm of an array of sizes, over all ranks. `weights` may be null.
    [[nodiscard]] double norm_of_sizes(const R* sizes, Index count, const R* weights = nullptr) const;

    /// The largest |A v| of any row, relative to the row's size, for a v of norm 1. `product` is A v.
    [[nodiscard]] double worst_row(const T* v, const T* product);

private:
    /// A group, and the norms of its rows.
    struct TestedGroup {
        RowGroup group;
        double count;
        double residual, load, size, diagonal, first_residual;
        /// The root mean square of the residuals, each over its reference.
        double backward_error;
        bool has_doubtful_rows;
        double allowance = 0;
        double floor = 0;
        bool passes = true;
    };

    [[nodiscard]] Backend& backend() const { return system_.backend(); }
    [[nodiscard]] const ConvergenceKernels<T>& kernels() const {
        return ConvergenceKernels<T>::of(backend());
    }
    void take_sizes(const Iterate<T>& iterate);
    [[nodiscard]] std::optional<Assessment> pass_each_row(const RowDemand& demand) const;
    [[nodiscard]] std::vector<TestedGroup> measure(const std::vector<RowGroup>& groups,
                                                   const RowData<T>& rows);
    [[nodiscard]] Assessment test_groups(const std::vector<RowGroup>& groups, const Iterate<T>& iterate,
                                         const RowDemand& demand);
    [[nodiscard]] double norm_within(const TestedGroup& part, const T* vector);
    [[nodiscard]] const R* mask_of_passing_rows();
    [[nodiscard]] static bool is_loaded(const TestedGroup& part);
    [[nodiscard]] double own_scale(const TestedGroup& part) const;
    [[nodiscard]] double coupling_to_others(const TestedGroup& part, const T* x);
    void allow_for_zero_solution(TestedGroup& part, const T* x, double tolerance);

    System<T>& system_;
    AbsoluteProduct<T> absolute_;
    Components<T> components_;
    bool is_equations_;
    SizeHistogram histogram_;
    Buffer<R> sizes_;
    Buffer<DiagonalDrop> drops_;
    Buffer<R> norm_weights_;
    Buffer<R> mask_;
    Buffer<GroupSums> sums_;
    // Only for a group that has no load.
    MultiVector<T> others_;
    Buffer<R> coupling_;
    RowData<T> rows_{};
    std::vector<TestedGroup> parts_;
    double backward_tolerance_ = 0;
    double doubtful_share_ = 0;
    bool has_nullspace_ = false;
};

}  // namespace hornbeam::detail
