#pragma once

// Krylov methods for one group on one small system, whose matrix and vectors all lie in the group's slots.
// Unlike those of core/krylov, they run inside one kernel, and every worker holds the scalars.

#include "core/batch/system_test.hpp"

namespace hornbeam::detail {

template <class Group, class T>
class GroupKrylov {
    using R = Real<T>;
    using Dot = Sums<T, 1>;

public:
    HB_KERNEL GroupKrylov(const Group& group, const KrylovJob<T>& job)
        : group_(group),
          job_(job),
          rows_(job.systems.rows),
          slots_(&group.slots()[0]),
          values_(slots_ + job.first_matrix_slot()),
          x_(values_ + job.matrix.slot_count),
          r_(x_ + rows_) {}

    /// Rounds of a method, each from a true residual, as in a large solve.
    HB_KERNEL void solve() {
        constexpr int patience = 3;
        const BatchSystems<T>& systems = job_.systems;
        load_values(group_, systems, job_.matrix.entry_slots, values_, job_.matrix.slot_count);
        set_up_preconditioner();
        const bool is_automatic = job_.method == BatchMethod::automatic;
        bool takes_cg = job_.method == BatchMethod::cg || (is_automatic && is_hermitian());
        scale_ = load_scale(group_, systems);
        for_each_row([&](int i) { x_[i] = T{0}; });
        group_.wait();
        ResidualFigures<R> figures = measure();
        R best = largest<T>;
        for (int idle = 0; !figures.passes(systems.tolerance, systems.is_strict); figures = measure()) {
            const R worst = larger(figures.relative(), figures.row_residual / figures.row_load);
            idle = worst < R{0.999F} * best ? 0 : idle + 1;
            best = smaller(best, worst);
            if (idle == patience || iterations_ >= job_.max_iterations || !is_finite(figures.residual)) break;
            // If the norm has passed, some rows are still hiding in it.
            const auto tolerance = static_cast<R>(systems.tolerance);
            const R aim = figures.relative() > tolerance ? R{0.9F} * tolerance : figures.relative() / 100;
            goal_ = larger(squared(aim) * figures.load, squared(epsilon<T>) * figures.residual);
            if (takes_cg) {
                takes_cg = cg() || !is_automatic;
            } else {
                job_.method == BatchMethod::gmres ? gmres(figures.residual) : bicgstab(figures.residual);
            }
            group_.wait();
        }
        finish_system(group_, systems, figures,
                      iterations_ >= job_.max_iterations ? Status::max_iterations : Status::stagnated,
                      iterations_, x_);
    }

private:
    [[nodiscard]] HB_KERNEL T* vector(int k) const { return r_ + (1 + k) * rows_; }
    [[nodiscard]] HB_KERNEL bool may_go_on() const { return iterations_ < job_.max_iterations; }

    /// A worker always gets the same rows, so it need not wait to read what it has written to them.
    template <class F>
    HB_KERNEL void for_each_row(F f) const {
        group_.for_each(rows_, f);
    }
    template <class S, class F>
    [[nodiscard]] HB_KERNEL S sum_rows(F f) const {
        return group_.template fold<S>(rows_, [&](S& total, int i) { total += f(i); });
    }

    /// The methods work on a residual whose entries are near 1.
    HB_KERNEL ResidualFigures<R> measure() {
        return take_residual(
            group_, job_.systems, scale_, [&](int column) { return x_[column]; },
            [&](int row, T r) { r_[row] = scale_ * r; });
    }

    [[nodiscard]] HB_KERNEL T times_row(int i, const T* x) const {
        const SlicedView& a = job_.matrix;
        T sum{0};
        for (int k = 0, slot = a.row_firsts[i]; k < a.row_lengths[i]; ++k, slot += a.slice_rows)
            sum += values_[slot] * x[a.columns[slot]];
        return sum;
    }

    [[nodiscard]] HB_KERNEL bool is_hermitian() const {
        return largest_in(group_, job_.matrix.slot_count, [&](int slot) {
                   const int mirror = job_.matrix.mirror_slots[slot];
                   const T gap = values_[slot] - (mirror >= 0 ? conj(values_[mirror]) : T{0});
                   return size_of(gap) > 64 * epsilon<T> * size_of(values_[slot]) ? 1 : 0;
               }) == 0;
    }

    /// Without a usable diagonal entry, a constant still keeps the products in range.
    HB_KERNEL void set_up_preconditioner() const {
        if (job_.preconditioner == BatchPreconditioner::ilu) {
            load_values(group_, job_.systems, job_.ilu.entry_slots, slots_, job_.ilu.factor_slots);
            return run_program(group_, job_.ilu.factor, slots_);
        }
        const R top =
            largest_in(group_, job_.matrix.slot_count, [&](int slot) { return size_of(values_[slot]); });
        for_each_row([&](int i) {
            const int slot =
                job_.preconditioner == BatchPreconditioner::jacobi ? job_.matrix.diagonal_slots[i] : -1;
            slots_[i] = slot >= 0 && size_of(values_[slot]) > 0 ? reciprocal(values_[slot]) : T{1 / top};
        });
    }

    /// Each worker may then read its own rows of `to`.
    HB_KERNEL void precondition(const T* from, T* to) const {
        if (job_.preconditioner != BatchPreconditioner::ilu)
            return for_each_row([&](int i) { to[i] = slots_[i] * from[i]; });
        T* work = slots_ + job_.ilu.factor_slots;
        for_each_row([&](int i) { work[i] = from[i]; });
        group_.wait();
        run_program(group_, job_.ilu.forward, slots_);
        run_program(group_, job_.ilu.backward, slots_);
        for_each_row([&](int i) { to[i] = work[i]; });
    }

    /// Returns false if the matrix has proved not to be definite.
    HB_KERNEL bool cg() {
        T* p = vector(0);
        T* q = vector(1);
        const R unscale = 1 / scale_;
        precondition(r_, p);
        R rho = real(sum_rows<Dot>([&](int i) { return Dot{conj(r_[i]) * p[i]}; })[0]);
        while (may_go_on()) {
            group_.wait();
            const R alpha =
                rho /
                real(sum_rows<Dot>([&](int i) { return Dot{conj(p[i]) * (q[i] = times_row(i, p))}; })[0]);
            if (!(alpha > 0 && is_finite(alpha))) return false;
            ++iterations_;
            for_each_row([&](int i) {
                x_[i] += alpha * unscale * p[i];
                r_[i] -= alpha * q[i];
            });
            precondition(r_, q);
            const auto sums = sum_rows<Pair<R>>([&](int i) {
                return Pair<R>{real(conj(r_[i]) * q[i]), squared(r_[i])};
            });
            if (!(sums[1] > goal_)) break;
            const R beta = sums[0] / rho;
            rho = sums[0];
            for_each_row([&](int i) { p[i] = q[i] + beta * p[i]; });
        }
        return true;
    }

    HB_KERNEL void bicgstab(R squared_norm) {
        T* shadow = vector(0);
        T* p = vector(1);
        T* v = vector(2);
        T* t = vector(3);
        T* z = vector(4);
        const R unscale = 1 / scale_;
        const auto advance = [&](int i, T length, const T* image) {
            x_[i] += unscale * length * z[i];
            r_[i] -= length * image[i];
        };
        for_each_row([&](int i) { shadow[i] = p[i] = r_[i]; });
        T rho{squared_norm};
        while (may_go_on()) {
            precondition(p, z);
            group_.wait();
            const T alpha = rho / sum_rows<Dot>([&](int i) {
                                return Dot{conj(shadow[i]) * (v[i] = times_row(i, z))};
                            })[0];
            if (!is_finite(alpha)) return;
            ++iterations_;
            for_each_row([&](int i) { advance(i, alpha, v); });
            precondition(r_, z);
            group_.wait();
            const auto dots =
                sum_rows<ProductDots<T>>([&](int i) { return dot_terms(r_[i], t[i] = times_row(i, z)); });
            const T omega = finite_or_zero(conj(dots[0]) / dots[1]);
            const auto next = sum_rows<ProductDots<T>>([&](int i) {
                advance(i, omega, t);
                return dot_terms(shadow[i], r_[i]);
            });
            const T beta = next[0] / rho * (alpha / omega);
            if (!(real(next[1]) > goal_) || !is_finite(beta) || beta == T{0}) return;
            rho = next[0];
            for_each_row([&](int i) { p[i] = r_[i] + beta * (p[i] - omega * v[i]); });
        }
    }

    /// One cycle, with modified Gram-Schmidt. The first worker writes the small matrices.
    HB_KERNEL void gmres(R squared_norm) {
        const int most = job_.restart;
        T* z = vector(most);
        T* triangle = vector(most + 1);
        T* cosines = triangle + most * most;
        T* sines = cosines + most;
        T* y = sines + most;
        const auto basis = [&](int k) { return vector(k - 1); };  // The first is r.
        const auto write = [&](T& slot, T value) { group_.for_each(1, [&](int) { slot = value; }); };
        R length = std::sqrt(squared_norm);
        T residual{length};
        int steps = 0;
        for (; steps < most && may_go_on() && squared(residual) > goal_; ++steps, ++iterations_) {
            T* w = basis(steps + 1);
            for_each_row([&](int i) { basis(steps)[i] = basis(steps)[i] / length; });
            precondition(basis(steps), z);
            group_.wait();
            for_each_row([&](int i) { w[i] = times_row(i, z); });
            T carried{0};
            for (int k = 0; k <= steps; ++k) {
                const T h = sum_rows<Dot>([&](int i) { return Dot{conj(basis(k)[i]) * w[i]}; })[0];
                for_each_row([&](int i) { w[i] -= h * basis(k)[i]; });
                if (k > 0)
                    write(triangle[(k - 1) * most + steps],
                          conj(cosines[k - 1]) * carried + sines[k - 1] * h);
                carried = k > 0 ? cosines[k - 1] * h - sines[k - 1] * carried : h;
            }
            length = std::sqrt(real(sum_rows<Dot>([&](int i) { return Dot{T{squared(w[i])}}; })[0]));
            const R diagonal = std::sqrt(squared(carried) + squared(length));
            if (!(diagonal > 0 && is_finite(diagonal))) break;
            write(triangle[steps * most + steps], T{diagonal});
            write(cosines[steps], carried / diagonal);
            write(sines[steps], T{length / diagonal});
            write(y[steps], conj(carried) / diagonal * residual);
            residual = -(length / diagonal) * residual;
        }
        group_.for_each(1, [&](int) {
            for (int k = steps - 1; k >= 0; --k) {
                for (int j = k + 1; j < steps; ++j) y[k] -= triangle[k * most + j] * y[j];
                y[k] = y[k] / real(triangle[k * most + k]);
            }
        });
        group_.wait();
        for_each_row([&](int i) {
            T sum{0};
            for (int k = 0; k < steps; ++k) sum += y[k] * basis(k)[i];
            r_[i] = sum;
        });
        precondition(r_, z);
        for_each_row([&](int i) { x_[i] += z[i] / scale_; });
    }

    const Group& group_;
    const KrylovJob<T>& job_;
    int rows_;
    T* slots_;
    T* values_;
    T* x_;
    T* r_;
    R scale_ = 1;
    R goal_ = 0;  ///< For the square of the scaled residual's norm.
    int iterations_ = 0;
};

template <class Group, class T>
HB_KERNEL void run_job(const Group& group, const KrylovJob<T>& job) {
    GroupKrylov<Group, T>(group, job).solve();
}

}  // namespace hornbeam::detail
