#pragma once

#include <array>

#include "core/base/math.hpp"

namespace hornbeam::detail::omp {

template <class T, int Count>
struct Lanes {
    std::array<T, Count> values;

    void add(int lane, T term) { values[lane] += term; }
    [[nodiscard]] T at(int lane) const { return values[lane]; }
};

/// The parts lie apart. Else a real term would write half of each value, which stalls the next load of it.
template <class R, int Count>
struct Lanes<Complex<R>, Count> {
    Lanes<R, Count> re, im;

    void add(int lane, Complex<R> term) {
        re.add(lane, term.re);
        im.add(lane, term.im);
    }
    [[nodiscard]] Complex<R> at(int lane) const { return {re.at(lane), im.at(lane)}; }
};

/// A sum in eight lanes, which the compiler keeps in SIMD registers. The fixed lane count makes the order of
/// additions the same for every instruction set.
template <class S>
class LaneSums {
    static constexpr int lanes = 8;

public:
    template <class F>
    void add_rows(Index begin, Index end, const F& f) {
        Index row = begin;
        for (; row + lanes <= end; row += lanes) {
#pragma omp simd
            for (int lane = 0; lane < lanes; ++lane) add(lane, f, row + lane);
        }
        for (; row < end; ++row) add(0, f, row);
    }

    [[nodiscard]] S total() const {
        S total{};
        for (int k = 0; k < S::count; ++k) {
            for (int lane = 0; lane < lanes; ++lane) total[k] += sums_[k].at(lane);
        }
        return total;
    }

private:
    template <class F>
    void add(int lane, const F& f, Index row) {
        const S terms = f(row);
        for (int k = 0; k < S::count; ++k) sums_[k].add(lane, terms[k]);
    }

    std::array<Lanes<typename S::value_type, lanes>, S::count> sums_{};
};

}  // namespace hornbeam::detail::omp
