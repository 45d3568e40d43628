#pragma once

// Generalised conjugate residuals (Eisenstat, Elman and Schultz, 1983), in three vector passes and one SpMV.
// It keeps directions u_k with orthonormal images c_k = A u_k, so the preconditioner may vary. Restarts need
// no return to the host.

#include "core/krylov/passes.hpp"
#include "core/krylov/vector_stack.hpp"
#include "hornbeam/options.hpp"

namespace hornbeam::detail {

template <class T>
struct GcrScalars {
    Index place;  ///< Of the new direction.
    T alpha;
    Real<T> inverse_norm;
};

template <class T>
struct Workspace<Gcr, T> : WorkspaceDefaults {
    static constexpr MethodTraits traits{.minimises_residual = true};

    MultiVector<T> z, w;  ///< M r and A M r.
    VectorStack<T> directions, images;
    Projector<T> projector;
    ScalarStore<T, GcrScalars<T>> store;
    Index length = 1;

    void reserve(const Round<T>& round, const Gcr& options) {
        const Index needed = larger(length, smaller(options.restart, round.iterations));
        if (std::exchange(length, needed) != needed) round.loop->forget_recording();
        round.reserve(z, w);
        directions.reserve(round, length);
        images.reserve(round, length);
        projector.reserve(round, length);
        store.reserve(round);
    }
};

template <class On, class T>
void iterate(On launcher, const Round<T>& round, Workspace<Gcr, T>& work) {
    using R = Real<T>;
    using Scalars = GcrScalars<T>;
    using Square = Sums<R, 1>;
    using Measures = Sums<R, 4>;
    const Passes on(launcher, round, work.store);
    T *r = round.r.data, *d = round.d.data, *z = work.z.view().data, *w = work.w.view().data;
    const VectorStackView<T> directions = work.directions.view(), images = work.images.view();
    const BasisViews<T> earlier_images = work.images.bases(work.projector.pairs(), on.progress());
    const Diagonal<T> diagonal = round.diagonal;
    const bool folded = round.folded();
    const Index length = work.length;

    on.clear(round.d);
    if (folded) round.precondition(round.r, work.z.view());
    on.repeat([&] {
        if (!folded) round.preconditioner->apply(round.r, work.z.view());
        round.matrix->apply(work.z.view(), work.w.view());
        work.projector.project(round, earlier_images, work.w.view(), work.w.view());

        on.template combine<Measures>(
            earlier_images,
            [=] HB_KERNEL(Entry i, const Scalars&, const Pair<T>& known) {
                T whole = w[i];
                T image = whole - known[0];
                T reach = conj(image) * r[i];
                w[i] = image;
                return Measures{real(reach), imag(reach), squared(image), squared(whole)};
            },
            [=] HB_KERNEL(Scalars & s, Progress & progress, const Measures& sums) {
                const R norm = std::sqrt(sums[2]);
                // If the new image lies in the span of the earlier ones, only rounding error is left of it.
                if (!(norm > 16 * epsilon<T> * std::sqrt(sums[3]))) return progress.fail_on(sums[3]);
                s.inverse_norm = 1 / norm;
                s.alpha = from_parts<T>(sums[0], sums[1]) / norm;
            });
        on.template combine<Square>(
            work.directions.bases(work.projector.pairs(), on.progress()),
            [=] HB_KERNEL(Entry i, const Scalars& s, const Pair<T>& known) {
                T direction = (z[i] - known[0]) * s.inverse_norm;
                T image = w[i] * s.inverse_norm;
                T next = r[i] - s.alpha * image;
                directions(s.place, i) = direction;
                images(s.place, i) = image;
                d[i] += s.alpha * direction;
                r[i] = next;
                if (folded) z[i] = diagonal.times(i.row, next);
                return Square{squared(next)};
            },
            [=] HB_KERNEL(Scalars & s, Progress & progress, const Square& rr) {
                progress.record(std::sqrt(rr[0]));
                s.place = progress.steps() % length;
            });
    });
}

}  // namespace hornbeam::detail
