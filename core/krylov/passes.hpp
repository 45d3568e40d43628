#pragma once

// The building blocks of the Krylov methods. A pass is one fused loop over the rows of several vectors. A
// method is written for one right-hand side: its kernels take an Entry and that column's Scalars. Passes runs
// them on every column that is still iterating, on any backend and any number of ranks.
//
// A pass does not declare its values of type T const: g++ moves a const complex value as a whole, and then
// cannot use SIMD for the loop.

#include "core/krylov/round.hpp"
#include "core/runtime/launcher.hpp"

namespace hornbeam::detail {

/// One row of one column of the method's vectors, which all have one shape.
struct Entry {
    Index row;
    Index column;
    Index offset;

    HB_INLINE operator Index() const { return offset; }
};

/// The scalars that a method keeps on the executor for each column.
template <class T, class Scalars>
struct ScalarStore {
    static constexpr Index most_sums = 4;

    Buffer<Scalars> scalars;
    /// Holds sums during an all-reduce, or between an SpMV and their delivery to the scalars.
    Buffer<T> parked;

    void reserve(const Round<T>& round) {
        round.reserve(scalars, most_batch_columns);
        round.reserve(parked, most_batch_columns * most_sums);
    }
};

template <class Scalars, class F>
struct PassKernel {
    F f;
    const Scalars* scalars;
    const Progress* progress;  ///< Null if no column is skipped.
    Index stride;

    [[nodiscard]] HB_KERNEL bool skips(Index column) const {
        return progress != nullptr && !progress[column].running();
    }

    /// A copy of the scalars cannot alias the vectors, so it stays in registers.
    struct Bound {
        F f;
        Scalars scalars;
        Index column;
        Index first;

        template <class... More>
        HB_KERNEL auto operator()(Index row, const More&... more) const {
            return f(Entry{row, column, first + row}, scalars, more...);
        }
    };
    [[nodiscard]] HB_KERNEL Bound bind(Index column) const {
        return {f, scalars[column], column, column * stride};
    }
};

template <class Scalars, class S, class Then>
struct PassEnd {
    Then then;
    Scalars* scalars;
    Progress* progress;
    S* parked;  ///< If set, the total is stored here for an all-reduce.

    HB_KERNEL void operator()(Index column, const S& total) const {
        if (parked != nullptr) {
            parked[column] = total;
            return;
        }
        // Work on copies, so that a GPU issues all loads at once.
        Scalars own = scalars[column];
        Progress state = progress[column];
        then(own, state, total);
        scalars[column] = own;
        progress[column] = state;
    }
};

template <class S, class End>
struct EndParked {
    End end;
    const S* parked;

    template <class Team>
    HB_KERNEL void operator()(Team team, Index column) const {
        if (team.leads() && end.progress[column].running()) end(column, parked[column]);
    }
};

template <class Scalars, class F>
struct ScalarStep {
    F f;
    Scalars* scalars;
    Progress* progress;

    template <class Team>
    HB_KERNEL void operator()(Team team, Index column) const {
        if (team.leads() && progress[column].running()) f(scalars[column], progress[column]);
    }
};

/// Copies dot products into each running column's scalars. It needs only their size, so all methods share one
/// instantiation.
template <class Dots>
struct DeliverDots {
    Dots* first;
    Index scalars_bytes;
    const Progress* progress;
    const Dots* parked;

    HB_KERNEL void operator()(Index column) const {
        if (progress[column].running())
            *reinterpret_cast<Dots*>(reinterpret_cast<char*>(first) + column * scalars_bytes) =
                parked[column];
    }
};

template <class On, class T, class Scalars>
class Passes {
public:
    Passes(On on, const Round<T>& round, const ScalarStore<T, Scalars>& store)
        : on_(on), round_(round), scalars_(store.scalars.data()), parked_(store.parked.data()) {}

    [[nodiscard]] const On& launcher() const { return on_; }
    [[nodiscard]] Scalars* scalars() const { return scalars_; }
    [[nodiscard]] Progress* progress() const { return round_.loop->progress(); }
    [[nodiscard]] Size size() const { return round_.r.size; }

    template <class Body>
    void repeat(const Body& body) const {
        on_.repeat(*round_.loop, body);
    }

    /// Sets the scalars and these vectors to zero, with kernels that all methods share.
    template <std::same_as<MultiVectorView<T>>... Each>
    void clear(Each... vectors) const {
        using R = Real<T>;
        const Size words{size().columns * Index{sizeof(Scalars)} / Index{sizeof(R)}, 1};
        DenseKernels<R>::of(round_.backend())
            .fill(MultiVectorView<R>{reinterpret_cast<R*>(scalars_), words}, 0);
        (round_.dense().fill(vectors, T{0}), ...);
    }

    /// Calls f(Scalars&, Progress&) once for each running column.
    template <class F>
    void update_scalars(F f) const {
        on_.for_each_team(size().columns, ScalarStep<Scalars, F>{f, scalars_, progress()});
    }

    /// Calls f(Entry, const Scalars&) for each entry of the running columns.
    template <class F>
    void map(F f) const {
        on_.run(size(), kernel(f));
    }

    /// As map(), for the columns that have ended too.
    template <class F>
    void map_all(F f) const {
        on_.run(size(), kernel_for_all(f));
    }

    /// Adds up what f returns, over all ranks, and then calls then(Scalars&, Progress&, const S&) once.
    template <class S, class F, class Then>
    void reduce(F f, Then then) const {
        on_.template sum<S>(size(), kernel(f), end<S>(then, has_ranks()));
        ranks().sum(parked<S>(), size().columns);
        end_parked<S>(then);
    }

    /// The non-blocking form of reduce(). Work between the two calls overlaps the all-reduce, and must not
    /// use the scalars.
    template <class S, class F, class Then>
    void start_reduce(F f, Then then) const {
        on_.template sum<S>(size(), kernel(f), end<S>(then, has_ranks()));
        ranks().start_sum(parked<S>(), size().columns);
    }
    template <class S, class Then>
    void finish_reduce(Then then) const {
        ranks().finish_sum(parked<S>(), size().columns);
        end_parked<S>(then);
    }

    /// As reduce(), where f also takes its row of the combinations that `bases(column)` describes.
    template <class S, class Bases, class F, class Then>
    void combine(Bases bases, F f, Then then) const {
        on_.template combine<S, T>(size(), kernel(f), bases, end<S>(then, has_ranks()));
        ranks().sum(parked<S>(), size().columns);
        end_parked<S>(then);
    }

    /// y ← A x, and the scalars' `field` ← (wᴴy, yᴴy).
    void apply_and_dot(MultiVectorView<const T> x, MultiVectorView<T> y, MultiVectorView<const T> w,
                       ProductDots<T> Scalars::*field) const {
        round_.matrix->apply_and_dot(x, y, w, place_for(field));
        deliver(field);
    }

    /// y ← A x, and the first of the scalars' `field` ← xᴴy.
    void apply_with_energy(MultiVectorView<const T> x, MultiVectorView<T> y,
                           ProductDots<T> Scalars::*field) const {
        round_.matrix->apply_with_energy(x, y, place_for(field));
        deliver(field);
    }

    /// The scalars' `field` ← (wᴴy, yᴴy).
    void dots(MultiVectorView<const T> w, MultiVectorView<const T> y, ProductDots<T> Scalars::*field) const {
        round_.dense().dots(w, y, place_for(field));
        deliver(field);
    }

    template <class F>
    [[nodiscard]] PassKernel<Scalars, F> kernel(F f) const {
        return {f, scalars_, progress(), round_.r.stride};
    }
    template <class F>
    [[nodiscard]] PassKernel<Scalars, F> kernel_for_all(F f) const {
        return {f, scalars_, nullptr, round_.r.stride};
    }

private:
    [[nodiscard]] const Ranks& ranks() const { return round_.loop->ranks(); }
    [[nodiscard]] bool has_ranks() const { return static_cast<bool>(ranks()); }
    [[nodiscard]] bool dots_go_direct() const { return size().columns == 1 && !has_ranks(); }

    [[nodiscard]] ProductDots<T>* place_for(ProductDots<T> Scalars::*field) const {
        return dots_go_direct() ? &(scalars_->*field) : parked<ProductDots<T>>();
    }

    template <class S, class Then>
    void end_parked(Then then) const {
        if (!has_ranks()) return;
        on_.for_each_team(size().columns,
                          EndParked<S, PassEnd<Scalars, S, Then>>{end<S>(then, false), parked<S>()});
    }

    void deliver(ProductDots<T> Scalars::*field) const {
        if (dots_go_direct()) return;
        auto* sums = parked<ProductDots<T>>();
        ranks().sum(sums, size().columns);
        on_.for_each(size().columns,
                     DeliverDots<ProductDots<T>>{&(scalars_->*field), sizeof(Scalars), progress(), sums});
    }

    template <class S>
    [[nodiscard]] S* parked() const {
        static_assert(sizeof(S) <= ScalarStore<T, Scalars>::most_sums * sizeof(T));
        return reinterpret_cast<S*>(parked_);
    }

    template <class S, class Then>
    [[nodiscard]] PassEnd<Scalars, S, Then> end(Then then, bool parks) const {
        return {then, scalars_, progress(), parks ? parked<S>() : nullptr};
    }

    On on_;
    const Round<T>& round_;
    Scalars* scalars_;
    T* parked_;
};

/// What a method keeps between solves. Each method specialises it for its options, and overloads iterate().
template <class Options, class T>
struct Workspace;

/// The base of every Workspace. A method redefines the members that differ for it; KrylovMethod documents
/// them.
struct WorkspaceDefaults {
    static constexpr MethodTraits traits{};

    template <class Options>
    static bool needs_host(const Options& /*options*/, Index /*iterations*/) {
        return false;
    }
    template <class T>
    static std::optional<Extremes> extremes(const Round<T>& /*round*/, Index /*column*/) {
        return {};
    }
};

}  // namespace hornbeam::detail
