// compare_batches.py compiles this for the machine that it runs on.

#include <Eigen/LU>

/// A threaded loop of Eigen's dense LU. ORDER is known at compile time, which is Eigen's best case.
extern "C" void solve_each(long count, int entries, const int* rows, const int* columns, const double* values,
                           const double* b, double* x) {
    using Matrix = Eigen::Matrix<double, ORDER, ORDER>;
    using Vector = Eigen::Matrix<double, ORDER, 1>;
#pragma omp parallel for schedule(static)
    for (long system = 0; system < count; ++system) {
        Matrix matrix = Matrix::Zero();
        for (int k = 0; k < entries; ++k) matrix(rows[k], columns[k]) = values[system * entries + k];
        Eigen::Map<Vector>(x + system * ORDER) =
            matrix.partialPivLu().solve(Eigen::Map<const Vector>(b + system * ORDER));
    }
}
