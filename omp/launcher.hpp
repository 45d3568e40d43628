#pragma once

#include <array>

#include "core/krylov/loop.hpp"
#include "omp/lane_sums.hpp"
#include "omp/simd/table.hpp"
#include "omp/threads.hpp"

namespace hornbeam::detail::omp {

template <class S>
S total_of(const std::array<S, Segments::most>& parts, const Segments& segments) {
    S total{};
    for (Index s = 0; s < segments.count(); ++s) total += parts[s];
    return total;
}

/// The multithreaded launcher: threads work on fixed segments of the rows, with SIMD within each.
class Parallel : public Launcher<Parallel> {
public:
    using Team = SerialTeam;
    static constexpr LayoutPreferences layout_preferences{slice_rows, 0, 1.6};

    Parallel(Backend& backend, Threads threads, const SimdTable& simd)
        : Launcher(backend), threads_(threads), simd_(&simd) {}

    [[nodiscard]] const Threads& threads() const { return threads_; }
    template <class T>
    [[nodiscard]] const SimdKernels<T>& simd() const {
        return std::get<SimdKernels<T>>(simd_->typed);
    }

    template <class Kernel>
    void run(Size size, Kernel kernel) const {
        const Segments segments(size.rows);
        threads_.share(segments.count(), size.rows * size.columns >= Threads::least_shared_rows,
                       [&](Index first, Index last) {
                           for (Index column = 0; column < size.columns; ++column) {
                               if (!kernel.skips(column))
                                   run_rows(kernel, column, segments.begin(first), segments.begin(last));
                           }
                       });
    }

    template <class S, class Kernel, class Then>
    void sum(Size size, Kernel kernel, Then then) const {
        for (Index column = 0; column < size.columns; ++column) {
            if (kernel.skips(column)) continue;
            then(column, sum_segments<S>(size.rows, size.rows >= Threads::least_shared_rows,
                                         [&](Index begin, Index end) {
                                             return sum_rows<S>(kernel, column, begin, end);
                                         }));
        }
    }

    /// Σ f(begin, end) over the segments of so many rows.
    template <class S, class F>
    [[nodiscard]] S sum_segments(Index rows, bool shared, const F& f) const {
        const Segments segments(rows);
        std::array<S, Segments::most> parts;
        threads_.share(segments.count(), shared, [&](Index first, Index last) {
            for (Index s = first; s < last; ++s) parts[s] = f(segments.begin(s), segments.begin(s + 1));
        });
        return total_of(parts, segments);
    }

    /// The sum of fingerprint_term() over words of the size of R, whose positions begin at `first`.
    template <class R>
    [[nodiscard]] std::uint64_t fingerprint(const void* words, Index count, Index first) const {
        return sum_segments<Fingerprint>(
            count, count >= Threads::least_shared_entries, [&](Index begin, Index end) {
                return Fingerprint{
                    simd<R>().fingerprint(static_cast<const R*>(words) + begin, end - begin, first + begin)};
            })[0];
    }

    template <class T, class Kernel, class Bases>
    void project(Size size, Kernel kernel, Bases bases, Pair<T>* /*scratch*/, Index /*most_vectors*/) const {
        const Segments segments(size.rows);
        for (Index column = 0; column < size.columns; ++column) {
            if (kernel.skips(column)) continue;
            const BasisView<T> basis = bases(column);
            std::vector<Pair<T>> parts(segments.count() * basis.count);
            threads_.share(segments.count(), size.rows >= Threads::least_shared_rows,
                           [&](Index first, Index last) {
                               for (Index s = first; s < last; ++s) {
                                   project_rows(kernel.bind(column), basis, segments.begin(s),
                                                segments.begin(s + 1), &parts[s * basis.count]);
                               }
                           });
            std::fill_n(basis.pairs, basis.count, Pair<T>{});
            for (Index s = 0; s < segments.count(); ++s) {
                for (Index k = 0; k < basis.count; ++k) basis.pairs[k] += parts[s * basis.count + k];
            }
        }
    }

    template <class S, class T, class Kernel, class Bases, class Then>
    void combine(Size size, Kernel kernel, Bases bases, Then then) const {
        for (Index column = 0; column < size.columns; ++column) {
            if (kernel.skips(column)) continue;
            const BasisView<T> basis = bases(column);
            then(column, sum_segments<S>(size.rows, size.rows >= Threads::least_shared_rows,
                                         [&](Index begin, Index end) {
                                             return combine_rows<S>(kernel, column, basis, begin, end);
                                         }));
        }
    }

    template <class F>
    void for_each_team(Index count, F f) const {
        threads_.share(count, count > most_batch_columns, [&](Index first, Index last) {
            for (Index i = first; i < last; ++i) f(Team{}, i);
        });
    }

    template <class Body>
    void repeat(Loop& loop, const Body& body) const {
        while (loop.poll()) body();
    }

private:
    // Each of these binds a local copy of the kernel, so the compiler knows that no store aliases it.

    template <class Kernel>
    void run_rows(const Kernel& kernel, Index column, Index begin, Index end) const {
        vectorised<is_pass<Kernel>>([=, &kernel] {
            const auto f = kernel.bind(column);
#pragma omp simd
            for (Index row = begin; row < end; ++row) f(row);
        });
    }

    template <class S, class Kernel>
    [[nodiscard]] S sum_rows(const Kernel& kernel, Index column, Index begin, Index end) const {
        constexpr bool is_hot = is_pass<Kernel> || std::same_as<S, SquareSum>;
        return vectorised<is_hot>([=, &kernel] {
            LaneSums<S> sums;
            sums.add_rows(begin, end, kernel.bind(column));
            return sums.total();
        });
    }

    template <class Kernel>
    static constexpr bool is_pass = requires(Kernel kernel) { kernel.scalars; };

    /// Only the Krylov passes and the norms are compiled a second time for AVX2. For other kernels, the gain
    /// is not worth the build time.
    template <bool WithAvx2, class Rows>
    auto vectorised(Rows rows) const {
#if defined(__x86_64__) && !defined(__AVX2__)
        if constexpr (WithAvx2) {
            if (simd_->has_avx2) return with_avx2(rows);
        }
#endif
        return with_baseline(rows);
    }

    template <class Rows>
    [[gnu::flatten]] static auto with_baseline(Rows rows) {
        return rows();
    }

#ifdef __x86_64__
    template <class Rows>
    [[gnu::flatten, gnu::target("avx2")]] static auto with_avx2(Rows rows) {
        return rows();
    }
#endif

    template <class T, class F>
    [[gnu::flatten]] void project_rows(F f, const BasisView<T>& basis, Index begin, Index end,
                                       Pair<T>* sums) const {
        alignas(64) std::array<std::array<T, tile_rows>, 2> tile;
        for (Index first = begin; first < end; first += tile_rows) {
            const Index count = smaller(tile_rows, end - first);
            for (Index i = 0; i < count; ++i) {
                const Pair<T> values = f(first + i);
                tile[0][i] = values[0];
                tile[1][i] = values[1];
            }
            simd<T>().project(basis, first, count, tile[0].data(), tile[1].data(), sums);
        }
    }

    template <class S, class T, class Kernel>
    [[gnu::flatten]] S combine_rows(const Kernel& kernel, Index column, const BasisView<T>& basis,
                                    Index begin, Index end) const {
        const auto f = kernel.bind(column);
        alignas(64) std::array<std::array<T, tile_rows>, 2> tile;
        LaneSums<S> sums;
        for (Index first = begin; first < end; first += tile_rows) {
            const Index count = smaller(tile_rows, end - first);
            simd<T>().combine(basis, first, count, tile[0].data(), tile[1].data());
            sums.add_rows(0, count, [&](Index i) { return f(first + i, Pair<T>{tile[0][i], tile[1][i]}); });
        }
        return sums.total();
    }

    Threads threads_;
    const SimdTable* simd_;
};

}  // namespace hornbeam::detail::omp
