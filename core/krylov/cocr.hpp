#pragma once

// Conjugate orthogonal conjugate residuals (Sogabe and Zhang, 2007), in two vector passes and a product. On
// real values it is the conjugate residual method.

#include "core/krylov/passes.hpp"
#include "core/matrix/csr/csr_kernels.hpp"
#include "hornbeam/options.hpp"

namespace hornbeam::detail {

template <class T>
struct CocrScalars {
    ProductDots<T> rho;    ///< zᵀ A z
    ProductDots<T> sigma;  ///< qᵀ M q
    T last_rho;

    [[nodiscard]] HB_INLINE T alpha() const { return finite_or_zero(rho[0] / sigma[0]); }
    [[nodiscard]] HB_INLINE T beta() const { return finite_or_zero(rho[0] / last_rho); }
};

template <class T>
struct Workspace<Cocr, T> : WorkspaceDefaults {
    static constexpr MethodTraits traits{.matrix = MatrixKind::symmetric, .weighs_norm = true};

    MultiVector<T> z, p, q;
    MultiVector<T> w;          ///< A z, and then M q.
    MultiVector<T> conjugate;  ///< Of z, and then of q, so that a Hermitian dot product gives the plain one.
    ScalarStore<T, CocrScalars<T>> store;

    void reserve(const Round<T>& round, const Cocr& /*options*/) {
        round.reserve(z, p, q, w);
        if (is_complex<T>) round.reserve(conjugate);
        store.reserve(round);
    }
};

template <class On, class T>
void iterate(On launcher, const Round<T>& round, Workspace<Cocr, T>& work) {
    using Scalars = CocrScalars<T>;
    using Dot = Sums<T, 1>;
    using Square = Sums<Real<T>, 1>;
    const Passes on(launcher, round, work.store);
    T *r = round.r.data, *d = round.d.data, *z = work.z.view().data, *p = work.p.view().data;
    T *q = work.q.view().data, *w = work.w.view().data, *conjugate = work.conjugate.view().data;
    const Diagonal<T> diagonal = round.diagonal;
    const Real<T>* weights = round.weights;
    const bool folded = round.folded();
    // Under a variable preconditioner, the recurrence for z would drift away from M r.
    const bool flexible = !folded && !round.preconditioner->is_linear();

    const auto conjugate_of = [&](const MultiVector<T>& vectors) {
        return is_complex<T> ? work.conjugate.view() : vectors.view();
    };
    const auto precondition = [&] {
        round.precondition(round.r, work.z.view());
        if (is_complex<T>)
            CsrKernels<T>::of(round.matrix->backend())
                .gather(z, nullptr, round.r.stride * on.size().columns, true, conjugate);
    };

    on.clear(round.d, work.p.view(), work.q.view());
    if (!flexible) precondition();
    on.repeat([&] {
        if (flexible) precondition();
        on.apply_and_dot(work.z.view(), work.w.view(), conjugate_of(work.z), &Scalars::rho);
        on.template reduce<Dot>(
            [=] HB_KERNEL(Entry i, const Scalars& s) {
                T beta = s.beta();
                T image = w[i] + beta * q[i];
                p[i] = z[i] + beta * p[i];
                q[i] = image;
                if (is_complex<T> && !folded) conjugate[i] = conj(image);
                return Dot{image * diagonal.times(i.row, image)};
            },
            [=] HB_KERNEL(Scalars & s, Progress&, const Dot& sigma) { s.sigma[0] = sigma[0]; });
        if (!folded) {
            round.preconditioner->apply(work.q.view(), work.w.view());
            on.dots(conjugate_of(work.q), work.w.view(), &Scalars::sigma);
        }
        on.template reduce<Square>(
            [=] HB_KERNEL(Entry i, const Scalars& s) {
                T alpha = s.alpha();
                T next = r[i] - alpha * q[i];
                T preconditioned = folded ? diagonal.times(i.row, next) : z[i] - alpha * w[i];
                d[i] += finite_or_zero(alpha * p[i]);
                r[i] = next;
                z[i] = preconditioned;
                if (is_complex<T>) conjugate[i] = conj(preconditioned);
                return Square{weighted_square(weights, i.row, next)};
            },
            [=] HB_KERNEL(Scalars & s, Progress & progress, const Square& rr) {
                if (s.alpha() == T{0}) return progress.fail_on(s.sigma[0]);
                s.last_rho = s.rho[0];
                progress.record(std::sqrt(rr[0]));
            });
    });
}

}  // namespace hornbeam::detail
