#include "benchmark/peers/textbook.hpp"

#include <algorithm>
#include <array>
#include <cmath>

namespace hornbeam::bench {
namespace {

/// Work vectors in one block, each aligned as if it had an allocation of its own.
class Workspace {
public:
    Workspace(const Executor& exec, Index rows) : stride_((rows + 31) / 32 * 32), block_(exec, 0) {}

    /// Allocates in the warm-up, and not again.
    void reserve(int vectors) {
        if (block_.size() < vectors * stride_) block_ = Array<double>(block_.executor(), vectors * stride_);
    }
    [[nodiscard]] double* operator[](int vector) const { return block_.mutable_data() + vector * stride_; }
    [[nodiscard]] Basis basis(int first) const { return {(*this)[first], stride_}; }

private:
    Index stride_;
    Array<double> block_;
};

double norm(VectorCalls& on, const double* x) { return std::sqrt(on.dot(x, x)); }

Index cg(VectorCalls& on, Workspace& work, const double* b, double* x, int limit) {
    work.reserve(4);
    const auto [r, z, p, q] = std::array{work[0], work[1], work[2], work[3]};
    on.copy(b, r);
    on.zero(p);
    double rho = 1;
    for (int iteration = 1;; ++iteration) {
        on.precondition(r, z);
        const double previous_rho = std::exchange(rho, on.dot(r, z));
        on.xpby(z, rho / previous_rho, p);
        on.multiply(p, q);
        const double alpha = rho / on.dot(p, q);
        on.axpy(alpha, p, x);
        on.axpy(-alpha, q, r);
        if (norm(on, r) < vanishing_residual || iteration == limit) return iteration;
    }
}

Index bicgstab(VectorCalls& on, Workspace& work, const double* b, double* x, int limit) {
    work.reserve(5);
    const auto [r, z, p, v, t] = std::array{work[0], work[1], work[2], work[3], work[4]};
    const double* shadow = b;
    on.copy(b, r);
    on.copy(b, p);
    double rho = on.dot(shadow, r);
    for (int iteration = 1;; ++iteration) {
        on.precondition(p, z);
        on.multiply(z, v);
        const double alpha = rho / on.dot(shadow, v);
        on.axpy(alpha, z, x);
        on.axpy(-alpha, v, r);

        on.precondition(r, z);
        on.multiply(z, t);
        const double squares = on.dot(t, t);
        const double omega = squares == 0 ? 0 : on.dot(t, r) / squares;
        on.axpy(omega, z, x);
        on.axpy(-omega, t, r);
        if (norm(on, r) < vanishing_residual || iteration == limit) return iteration;

        const double previous_rho = std::exchange(rho, on.dot(shadow, r));
        if (rho == 0 || omega == 0) return iteration;
        on.axpy(-omega, v, p);
        on.xpby(r, rho / previous_rho * alpha / omega, p);
    }
}

/// The least-squares problem of one GMRES cycle, kept triangular by Givens rotations.
class Hessenberg {
public:
    explicit Hessenberg(double initial_norm) : right_side_{initial_norm} {}

    [[nodiscard]] int size() const { return size_; }
    [[nodiscard]] double residual_norm() const { return std::abs(right_side_[size_]); }

    /// The next column, down to the diagonal: zeros, for the caller to fill.
    std::span<double> next_column() { return std::span(columns_[size_]).first(size_ + 1); }

    /// Takes that column in, with the entry below its diagonal.
    void append(double below) {
        auto& column = columns_[size_];
        for (int row = 0; row < size_; ++row) rotate(row, column[row], column[row + 1]);
        const double length = std::hypot(column[size_], below);
        cosines_[size_] = column[size_] / length;
        sines_[size_] = below / length;
        column[size_] = length;
        rotate(size_, right_side_[size_], right_side_[size_ + 1]);
        ++size_;
    }

    /// The weights of the basis vectors. This ends the cycle.
    std::span<const double> solve() {
        for (int column = size_ - 1; column >= 0; --column) {
            right_side_[column] /= columns_[column][column];
            for (int row = 0; row < column; ++row)
                right_side_[row] -= columns_[column][row] * right_side_[column];
        }
        return std::span(right_side_).first(size_);
    }

private:
    using Column = std::array<double, gmres_restart + 1>;

    void rotate(int row, double& upper, double& lower) const {
        const double rotated = cosines_[row] * upper + sines_[row] * lower;
        lower = cosines_[row] * lower - sines_[row] * upper;
        upper = rotated;
    }

    std::array<Column, gmres_restart> columns_{};
    Column cosines_{};
    Column sines_{};
    Column right_side_;
    int size_ = 0;
};

/// Classical Gram-Schmidt. One pass is the cheapest orthogonalisation in common use, and two are accurate.
void orthogonalise(VectorCalls& on, Basis basis, double* x, std::span<double> h, int passes) {
    std::array<double, gmres_restart> storage{};
    const std::span<double> part = std::span(storage).first(h.size());
    for (int pass = 0; pass < passes; ++pass) {
        on.project(basis, x, part);
        on.combine(-1, basis, part, x);
        std::ranges::transform(h, part, h.begin(), std::plus());
    }
}

template <int passes>
Index gmres(VectorCalls& on, Workspace& work, const double* b, double* x, int limit) {
    work.reserve(std::min(limit, gmres_restart) + 2);
    double* z = work[0];
    const Basis basis = work.basis(1);
    const auto v = [&](int column) { return work[1 + column]; };
    int iterations = 0;
    while (iterations < limit) {
        on.multiply(x, v(0));
        on.xpby(b, -1, v(0));
        double length = norm(on, v(0));
        if (length < vanishing_residual) break;

        Hessenberg hessenberg(length);
        do {
            const int column = hessenberg.size();
            on.scale(1 / length, v(column));
            on.precondition(v(column), z);
            on.multiply(z, v(column + 1));
            orthogonalise(on, basis, v(column + 1), hessenberg.next_column(), passes);
            length = norm(on, v(column + 1));
            hessenberg.append(length);
        } while (++iterations < limit && hessenberg.size() < gmres_restart &&
                 hessenberg.residual_norm() >= vanishing_residual);

        double* update = v(hessenberg.size());
        on.zero(update);
        on.combine(1, basis, hessenberg.solve(), update);
        on.precondition(update, z);
        on.axpy(1, z, x);
    }
    return iterations;
}

}  // namespace

Runner textbook_solver(const SolveTask& task, std::shared_ptr<VectorCalls> calls) {
    auto* method = task.reorthogonalise ? gmres<2> : gmres<1>;
    if (task.method != "gmres") method = task.method == "cg" ? cg : bicgstab;
    const Executor& exec = task.x.executor();
    return repeat_solves_on(exec, [task, method, calls = std::move(calls),
                                   work = Workspace(exec, task.x.rows())](int limit) mutable {
        calls->zero(task.x.mutable_data());
        return method(*calls, work, task.b.data(), task.x.mutable_data(), limit);
    });
}

}  // namespace hornbeam::bench
