#pragma once

#include "core/krylov/loop.hpp"
#include "core/runtime/launcher.hpp"

namespace hornbeam::detail::reference {

/// Plain loops, in order.
class Sequential : public Launcher<Sequential> {
public:
    using Launcher::Launcher;
    using Team = SerialTeam;
    using RowTeam = SerialTeam;

    template <class Kernel>
    void run(Size size, Kernel kernel) const {
        for (Index column = 0; column < size.columns; ++column) {
            if (kernel.skips(column)) continue;
            const auto f = kernel.bind(column);
            for (Index row = 0; row < size.rows; ++row) f(row);
        }
    }

    template <class S, class Kernel, class Then>
    void sum(Size size, Kernel kernel, Then then) const {
        for (Index column = 0; column < size.columns; ++column) {
            if (!kernel.skips(column)) then(column, add_up<S>(0, size.rows, kernel.bind(column)));
        }
    }

    template <class T, class Kernel, class Bases>
    void project(Size size, Kernel kernel, Bases bases, Pair<T>* /*scratch*/, Index /*most_vectors*/) const {
        for (Index column = 0; column < size.columns; ++column) {
            if (kernel.skips(column)) continue;
            const auto f = kernel.bind(column);
            const BasisView<T> basis = bases(column);
            for (Index k = 0; k < basis.count; ++k) {
                basis.pairs[k] = add_up<Pair<T>>(0, size.rows, [&](Index row) {
                    const T entry = conj(basis.vectors[k * basis.stride + row]);
                    const Pair<T> values = f(row);
                    return Pair<T>{entry * values[0], entry * values[1]};
                });
            }
        }
    }

    template <class F>
    void for_each_team(Index count, F f) const {
        for (Index i = 0; i < count; ++i) f(Team{}, i);
    }

    template <class F>
    void for_each_row(Index rows, Index /*entries*/, F f) const {
        for_each_team(rows, f);
    }

    template <class F>
    void for_each_task(Index count, F f) const {
        for_each(count, f);
    }

    template <class Body>
    void repeat(Loop& loop, const Body& body) const {
        while (loop.poll()) body();
    }

private:
    /// Pairwise summation: in one running sum, a long vector of floats would lose all its digits.
    template <class S, class F>
    static S add_up(Index begin, Index end, const F& f) {
        S total{};
        if (end - begin <= 128) {
            for (Index row = begin; row < end; ++row) total += f(row);
        } else {
            const Index middle = begin + (end - begin) / 2;
            total = add_up<S>(begin, middle, f);
            total += add_up<S>(middle, end, f);
        }
        return total;
    }
};

/// Each is in its own file, so that they compile in parallel. install_multigrid() also installs the sparse
/// product.
void install_multigrid(KernelTable& table, const Sequential& on);
void install_batches(KernelTable& table, Backend& backend);
void install_assembly(KernelTable& table, const Sequential& on);
void install_preconditioners(KernelTable& table, const Sequential& on);

}  // namespace hornbeam::detail::reference
