#pragma once

#include "core/eigenvalues/pencil.hpp"
#include "hornbeam/eigenvalues.hpp"

namespace hornbeam::detail {

/// What the test needs to know of some approximate eigenpairs. The norms are divided by ‖Mx‖, and so are in
/// the units of an eigenvalue.
struct PairFigures {
    Eigen::VectorXd values;
    Eigen::VectorXd residuals;
    /// The residuals that rounding alone can make.
    Eigen::VectorXd floors;
    /// The same if every entry of x is as uncertain as its largest, as orthogonalisation may leave it.
    Eigen::VectorXd normwise_floors;
    /// Estimates of further eigenvalues, if the method has any.
    Eigen::VectorXd others;
};

/// Decides which eigenpairs have converged.
struct PairTest {
    double tolerance;
    bool is_strict;

    /// A method that `has_stalled` may end further above the floors.
    [[nodiscard]] std::vector<Eigenvalue> judge(const PairFigures& pairs, bool has_stalled) const;
};

/// Recomputes all figures from x. It leaves K x and M x in `times_k` and `times_m`, and overwrites `spare`,
/// which has twice the columns of x. Without M, `times_m` may be x itself.
template <class T>
PairFigures measure_pairs(Pencil<T>& pencil, MultiVectorView<const T> x, MultiVectorView<T> times_k,
                          MultiVectorView<T> times_m, MultiVectorView<T> spare);

/// Writes K x − λ M x, and returns its norms divided by ‖Mx‖.
template <class T>
Eigen::VectorXd take_residuals(Pencil<T>& pencil, const Eigen::VectorXd& values,
                               MultiVectorView<const T> times_k, MultiVectorView<const T> times_m,
                               MultiVectorView<T> residuals);

/// What a method is asked for, and writes.
template <class T>
class EigenTask {
public:
    Pencil<T>& pencil;
    PairTest test;
    std::optional<double> near;
    Index max_iterations;
    MultiVectorView<T> vectors;

    [[nodiscard]] Index count() const { return vectors.size.columns; }
    /// Puts the first count() pairs into the result and into `vectors`, in ascending order.
    void deliver(std::vector<Eigenvalue> pairs, MultiVectorView<const T> x, EigenResult& result) const;
};

}  // namespace hornbeam::detail
