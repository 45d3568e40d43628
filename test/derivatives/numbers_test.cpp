#include "test/derivatives/every_function.hpp"
#include "test/support/suite.hpp"

namespace hornbeam::test {
namespace {

using Point = Vector<double, 2>;

template <class F>
double central_difference(const F& f, Point x, int direction) {
    constexpr double step = 1e-6;
    x[direction] += step;
    const double above = f(x);
    x[direction] -= 2 * step;
    return (above - f(x)) / (2 * step);
}

TEST(Numbers, BothModesAgreeWithDifferences) {
    for (int which = 0; which < EveryFunction::count; ++which) {
        const auto f = [=](const auto& x) { return EveryFunction{}(x, which); };
        for (const Point& x : EveryFunction::points) {
            const auto forward = ad::forward_gradient(f, x);
            const auto reverse = ad::reverse_gradient<64>(f, x);
            const auto single =
                ad::forward_gradient(f, Vector<float, 2>{static_cast<float>(x[0]), static_cast<float>(x[1])});
            EXPECT_NEAR(forward.value, f(x), 1e-14 * std::abs(f(x))) << which;
            EXPECT_EQ(reverse.value, forward.value) << which;
            for (const int k : {0, 1}) {
                const double scale = 1 + std::abs(forward.gradient[k]);
                EXPECT_NEAR(forward.gradient[k], central_difference(f, x, k), 1e-8 * scale) << which;
                EXPECT_NEAR(reverse.gradient[k], forward.gradient[k], 1e-14 * scale) << which;
                EXPECT_NEAR(single.gradient[k], forward.gradient[k], 1e-5 * scale) << which;
            }
        }
    }
}

TEST(Numbers, NestedDualsGiveSecondDerivatives) {
    using First = ad::Dual<double>;
    for (int which = 0; which < EveryFunction::count; ++which) {
        const auto slope = [=](const Point& x) {
            return ad::forward_gradient(EveryFunction{}, x, which).gradient[0];
        };
        const Point x = EveryFunction::points[0];
        const Vector<First, 2> along{First(x[0]), First::variable(x[1])};
        const double mixed = ad::forward_gradient(EveryFunction{}, along, which).gradient[0].derivatives[0];
        EXPECT_NEAR(mixed, central_difference(slope, x, 1), 1e-7 * (1 + std::abs(mixed))) << which;
    }
}

TEST(Numbers, AnInnerGradientKeepsItsVariablesApart) {
    // x · d/dy (x y²) at y = 3, which is 6 x².
    const auto outer = []<class X>(const Vector<X, 1>& x) {
        const auto inner = [&](const auto& y) { return x[0] * y[0] * y[0]; };
        return x[0] * ad::forward_gradient(inner, Vector<X, 1>{3}).gradient[0];
    };
    EXPECT_EQ(ad::forward_gradient(outer, Vector<double, 1>{2}).gradient[0], 24);
    EXPECT_EQ(ad::reverse_gradient<32>(outer, Vector<double, 1>{2}).gradient[0], 24);
}

TEST(Numbers, AnInfiniteSlopeSpoilsNothingElse) {
    const auto expect = [](const auto& f, Point expected) {
        for (const auto& found :
             {ad::forward_gradient(f, Point{0, 3}), ad::reverse_gradient<16>(f, Point{0, 3})}) {
            EXPECT_EQ(found.gradient[0], expected[0]);
            EXPECT_EQ(found.gradient[1], expected[1]);
        }
    };
    expect([](const auto& x) { return sqrt(x[0]) + 2 * x[1]; }, {infinity, 2});
    expect([](const auto& x) { return fmax(x[1], sqrt(x[0])); }, {0, 1});
    expect([](const auto& x) { return pow(x[0], x[1]) + pow(x[0], 0) + hypot(x[0], 0) + abs(x[0]); }, {0, 0});
    expect([](const auto& x) { return log(x[0]) < 0 ? x[1] : x[0]; }, {0, 1});
}

TEST(Numbers, AnOverflowSaysWhatIsNeeded) {
    const auto cube = [](const auto& x) { return x[0] * x[0] * x[0]; };
    EXPECT_EQ(ad::reverse_gradient<4>(cube, Point{2, 0}).gradient[0], 12);
    EXPECT_ERROR(InvalidInput, ad::reverse_gradient<3>(cube, Point{2, 0}), "overflow", "capacity of 4");
}

TEST(Numbers, AFileWithoutNvccIsRefusedByAGpuAndPassesOnExceptions) {
    const auto throws = [](Index i) {
        if (i == 77) throw std::domain_error("the caller's");
    };
    if (exec().is_host()) {
        EXPECT_ERROR(std::domain_error, for_each(exec(), 100, throws), "caller's");
    } else {
        EXPECT_ERROR(Unsupported, for_each(exec(), 100, throws), exec().device() ? "nvcc" : "opencl");
    }
}

}  // namespace
}  // namespace hornbeam::test
