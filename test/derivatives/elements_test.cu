#include <hornbeam/ad.hpp>

#include "test/support/dense_models.hpp"
#include "test/support/suite.hpp"

namespace hornbeam::test {
namespace {

/// Couples each unknown to every other, with no symmetry.
struct Tangle {
    template <class X, int N>
    HORNBEAM_KERNEL void operator()(Index element, const Vector<X, N>& u, Vector<X, N>& r,
                                    Span<const double> weights) const {
        X sum = 0;
        for (int i = 0; i < N; ++i) sum += (i + 1) * u[i];
        for (int i = 0; i < N; ++i) r[i] += weights[element] * sin(sum / N) * u[i] + i;
    }
};

template <int Nodes, int BlockSize>
void expect_exact_jacobian() {
    constexpr int nodes = 14;
    constexpr int rows = nodes * BlockSize;
    constexpr int elements = 9;
    constexpr int fixed = 6;
    std::vector<int> connectivity;
    for (int k = 0; k < elements * Nodes; ++k) connectivity.push_back(k % 7 == 3 ? 0 : 1 + 5 * k % nodes);
    const Array<double> weights(exec(), {1, 2, -1, 3, 0.5, 1, -2, 1, 4});
    const auto system = ad::element_system<double, Nodes, BlockSize>(
        exec(), nodes, array_view(host(), connectivity),
        {.base = 1, .fixed = Array<int>(exec(), {fixed + 1})}, Tangle{}, weights);
    Dense<double>(weights).scale(0.5);
    const auto by_hand = [&](const Block& u) {
        Block r(u.size);
        for (int e = 0; e < elements; ++e) {
            const auto unknown = [&](int i) {
                return (connectivity[e * Nodes + i / BlockSize] - 1) * BlockSize + i % BlockSize;
            };
            Vector<double, Nodes * BlockSize> own{};
            Vector<double, Nodes * BlockSize> forces{};
            for (int i = 0; i < own.size; ++i) own[i] = unknown(i) < 0 ? 0 : u(unknown(i)).real();
            Tangle{}(e, own, forces, {weights.to_vector().data(), elements});
            for (int i = 0; i < own.size; ++i) {
                if (unknown(i) >= 0 && unknown(i) != fixed) r(unknown(i)) += forces[i];
            }
        }
        return r;
    };

    const Block u = 0.2 * random_block({rows, 1});
    const Dense<double> r(host(), u.size);
    system.residual(dense(host(), u), r);
    EXPECT_TRUE(near(read(r), by_hand(u), 1e-14));

    const Block jacobian = whole(AnyCsr(system.jacobian(dense(exec(), u))).read());
    Block differences(jacobian.size);
    for (int j = 0; j < rows; ++j) {
        const Block step = 1e-6 * identity(rows).column(j);
        if (j != fixed) differences.set_column(j, 5e5 * (by_hand(u + step) - by_hand(u - step)));
    }
    EXPECT_GE(jacobian(fixed, fixed).real(), 1);
    differences(fixed, fixed) = jacobian(fixed, fixed);
    EXPECT_LT(norm(jacobian - differences), 1e-7 * norm(jacobian));

    const Block v = random_block({rows, 1}, false, 2);
    system.apply_jacobian(dense(exec(), u), dense(exec(), v), r);
    EXPECT_TRUE(near(read(r), jacobian * v, 1e-14));
}

TEST(Elements, TheJacobianIsExact) {
    expect_exact_jacobian<4, 1>();
    expect_exact_jacobian<3, 3>();
    expect_exact_jacobian<11, 1>();
}

/// −((1 + u²) u′)′ = 0, for which u + u³/3 is linear.
struct Rod {
    template <class X>
    HORNBEAM_KERNEL void operator()(Index /*element*/, const Vector<X, 2>& u, Vector<X, 2>& r) const {
        r[1] = u[1] - u[0] + (pow(u[1], 3) - pow(u[0], 3)) / 3;
        r[0] = -r[1];
    }
};

TEST(Elements, NewtonSolvesThemWithAndWithoutAMatrix) {
    constexpr int cells = 60;
    std::vector<Index> connectivity;
    for (int e = 0; e < cells; ++e) connectivity.insert(connectivity.end(), {e, e + 1});
    const auto rod = ad::element_system<double, 2>(exec(), cells + 1, array_view(host(), connectivity),
                                                   {.fixed = Array<int>(host(), {0, cells})}, Rod{});
    NonlinearSystem<double> preconditioned = rod.matrix_free();
    preconditioned.preconditioner_matrix = rod.assembled().jacobian;
    preconditioned.update_preconditioner_matrix = rod.assembled().update_jacobian;
    for (const auto& system : {rod.assembled(), rod.matrix_free(), preconditioned}) {
        Block guess(Size{cells + 1, 1});
        guess(cells) = 3;
        const Dense<double> u = dense(exec(), guess);
        const NewtonResult result = NewtonSolver<double>(exec(), system, {.tolerance = 1e-12}).solve(u);
        EXPECT_TRUE(result.converged()) << result;
        const std::vector<double> found = u.to_vector();
        for (int k = 0; k <= cells; ++k)
            EXPECT_NEAR(found[k] + std::pow(found[k], 3) / 3, 12.0 * k / cells, 1e-8);
    }

    const Dense<double> wrong(exec(), {cells, 1});
    EXPECT_ERROR(InvalidInput, rod.residual(wrong, wrong), "u", "61 x 1");
    const auto make = [](const Array<int>& nodes, const ElementSystemOptions& options) {
        return ad::element_system<double, 2>(exec(), 2, nodes, options, Rod{});
    };
    EXPECT_ERROR(InvalidInput, make(Array<int>(exec(), {0, 1, 1}), {}), "multiple");
    EXPECT_ERROR(InvalidInput, make(Array<int>(exec(), {0, 5}), {}), "node 5");
    EXPECT_ERROR(InvalidInput, make(Array<int>(exec(), {0, 1}), {.fixed = Array<int>(exec(), {2})}),
                 "fixed unknown 2");
}

}  // namespace
}  // namespace hornbeam::test
