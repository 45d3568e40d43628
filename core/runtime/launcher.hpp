#pragma once

// A launcher runs the loops of a portable algorithm on one backend. It derives from Launcher and supplies:
//
//   run(size, kernel)            calls the kernel for every entry of every column
//   sum<S>(size, kernel, then)   the same, summing what the kernel returns; calls then(column, total)
//   project<T>(size, kernel, bases, scratch, most_vectors)
//                                dot products with a run-time number of vectors: see BasisView
//   for_each_team(count, f)      calls f(Team, i), for small problems that a few lanes solve together
//   repeat(loop, body)           runs the body until every column of the Loop has ended
//
// A kernel has skips(column), and bind(column), which returns the function to call for each row. The order of
// summation depends only on the size, so results are reproducible.

#include "core/base/sums.hpp"
#include "core/runtime/buffer.hpp"

namespace hornbeam::detail {

/// `count` basis vectors, with a pair of coefficients for each. project() sets pairs[k] to the dot products
/// of vector k with two vectors, whose entries the kernel returns row by row. combine() is the reverse: it
/// passes the kernel each row of Σ pairs[k] · vector k.
template <class T>
struct BasisView {
    const T* vectors;
    Index stride;
    Index count;
    Pair<T>* pairs;
};

/// A team is a group of lanes (GPU threads) that work on one small problem. On a CPU, it has a single lane.
struct SerialTeam {
    [[nodiscard]] HB_KERNEL static bool leads() { return true; }
    HB_KERNEL static void wait() {}

    template <class F>
    HB_KERNEL static void for_each(Index count, F f) {
        for (Index k = 0; k < count; ++k) f(k);
    }
    /// Calls f(k, j) for the `width` parts of each of `count` items.
    template <class F>
    HB_KERNEL static void for_each(int count, int width, F f) {
        for (int k = 0; k < count; ++k) {
            for (int j = 0; j < width; ++j) f(k, j);
        }
    }
    /// Each lane calls f(total, k) on a private total. Every lane gets the sum of those totals.
    template <class S, class F>
    HB_KERNEL static S fold(Index count, F f) {
        S total{};
        for (Index k = 0; k < count; ++k) f(total, k);
        return total;
    }

    // On a GPU these two are quicker than the loops above, but may call f twice for one k.

    /// Every lane gets Σ f(k).
    template <class F>
    HB_KERNEL static auto sum(int count, F f) {
        return fold<decltype(f(count))>(count, [&](auto& total, Index k) { total += f(k); });
    }
    /// to[k] ← f(k)
    template <class U, class F>
    HB_KERNEL static void generate(U* to, int count, F f) {
        for_each(count, [&](Index k) { to[k] = f(k); });
    }
};

/// Adapts f(row, column) to the kernel interface.
template <class F>
struct EntryKernel {
    F f;

    struct Bound {
        F f;
        Index column;
        HB_KERNEL auto operator()(Index row) const { return f(row, column); }
    };
    [[nodiscard]] HB_KERNEL static bool skips(Index /*column*/) { return false; }
    [[nodiscard]] HB_KERNEL Bound bind(Index column) const { return {f, column}; }
};

/// Adapts f(row) to the kernel interface.
template <class F>
struct RowKernel {
    F f;

    [[nodiscard]] HB_KERNEL static bool skips(Index /*column*/) { return false; }
    [[nodiscard]] HB_KERNEL F bind(Index /*column*/) const { return f; }
};

/// Adapts setup(column), which does a column's scalar work once and returns the function to call for each
/// row.
template <class Setup>
struct ColumnKernel {
    Setup setup;

    [[nodiscard]] HB_KERNEL static bool skips(Index /*column*/) { return false; }
    [[nodiscard]] HB_KERNEL auto bind(Index column) const { return setup(column); }
};

template <class S>
struct StoreTotal {
    S* totals;
    HB_KERNEL void operator()(Index column, const S& total) const { totals[column] = total; }
};

/// Computes a row of the linear combinations of a basis, and passes it to the wrapped kernel.
template <class T, class Kernel, class Bases>
struct CombiningKernel {
    Kernel kernel;
    Bases bases;

    [[nodiscard]] HB_KERNEL bool skips(Index column) const { return kernel.skips(column); }
    [[nodiscard]] HB_KERNEL auto bind(Index column) const {
        return [f = kernel.bind(column), basis = BasisView<T>(bases(column))](Index row) {
            Pair<T> combined{};
#ifdef __CUDA_ARCH__
#pragma unroll 8
#endif
            for (Index k = 0; k < basis.count; ++k) {
                const T entry = basis.vectors[k * basis.stride + row];
                combined += {basis.pairs[k][0] * entry, basis.pairs[k][1] * entry};
            }
            return f(row, combined);
        };
    }
};

/// The loops that algorithms call, built on those of `Derived`.
template <class Derived>
class Launcher {
public:
    explicit Launcher(Backend& backend) : backend_(&backend) {}

    [[nodiscard]] Backend& backend() const { return *backend_; }

    /// Calls f(i) for each i.
    template <class F>
    void for_each(Index count, F f) const {
        self().run({count, 1}, RowKernel<F>{f});
    }

    /// Calls f(row, column) for each entry.
    template <class F>
    void for_each_entry(Size size, F f) const {
        self().run(size, EntryKernel<F>{f});
    }

    /// Calls setup(column)(row) for each entry.
    template <class Setup>
    void for_each_column(Size size, Setup setup) const {
        self().run(size, ColumnKernel<Setup>{setup});
    }

    /// totals[column] = Σ f(row, column), left on the executor.
    template <class S, class F>
    void column_sums(Size size, S* totals, F f) const {
        self().template sum<S>(size, EntryKernel<F>{f}, StoreTotal<S>{totals});
    }

    /// Returns Σ f(i) to the host.
    template <class S, class F>
    [[nodiscard]] S total(Index count, F f) const {
        static_assert(sizeof(S) <= Backend::most_result_bytes);
        S result{};
        backend().fetch(&result, sizeof(S), [&](void* place) {
            self().template sum<S>({count, 1}, RowKernel<F>{f}, StoreTotal<S>{static_cast<S*>(place)});
        });
        return result;
    }

    /// As sum(), but the kernel also receives its row of the linear combinations that `bases(column)`
    /// describes.
    template <class S, class T, class Kernel, class Bases, class Then>
    void combine(Size size, Kernel kernel, Bases bases, Then then) const {
        self().template sum<S>(size, CombiningKernel<T, Kernel, Bases>{kernel, bases}, then);
    }

private:
    [[nodiscard]] const Derived& self() const { return static_cast<const Derived&>(*this); }

    Backend* backend_;
};

}  // namespace hornbeam::detail
