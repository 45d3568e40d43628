#include "test/derivatives/every_function.hpp"
#include "test/support/suite.hpp"

namespace hornbeam::test {
namespace {

template <int Capacity>
struct BothGradients {
    HORNBEAM_KERNEL void operator()(Task task, Vector<double, 2> x, DenseSpan<double> found) const {
        const auto which = static_cast<int>(task.index);
        const auto forward = ad::forward_gradient(EveryFunction{}, x, which);
        const auto reverse = ad::reverse_gradient<Capacity>(task, EveryFunction{}, x, which);
        for (int k = 0; k < 2; ++k) {
            found(task, k) = forward.gradient[k];
            found(task, 2 + k) = reverse.gradient[k];
        }
    }
};

TEST(GradientsInAKernel, AgreeWithDifferencesOnTheHost) {
    const Dense<double> found(exec(), {EveryFunction::count, 4});
    for (const Vector<double, 2> x : EveryFunction::points) {
        for_each(exec(), found.rows(), BothGradients<64>{}, x, writable(found));
        const Block seen = read(found);
        for (int which = 0; which < EveryFunction::count; ++which) {
            for (int k = 0; k < 4; ++k) {
                Vector<double, 2> above = x;
                Vector<double, 2> below = x;
                above[k % 2] += 1e-6;
                below[k % 2] -= 1e-6;
                const double slope = (EveryFunction{}(above, which) - EveryFunction{}(below, which)) / 2e-6;
                EXPECT_NEAR(seen(which, k).real(), slope, 1e-8 * (1 + std::abs(slope))) << which;
            }
        }
    }
}

TEST(GradientsInAKernel, AnOverflowThrowsAndLeavesNoZeros) {
    const Dense<double> found(exec(), {EveryFunction::count, 4});
    EXPECT_ERROR(
        InvalidInput,
        for_each(exec(), found.rows(), BothGradients<10>{}, EveryFunction::points[0], writable(found)),
        "overflow", "capacity of 19");
    EXPECT_FALSE(is_finite(read(found)(EveryFunction::count - 1, 2)));
}

}  // namespace
}  // namespace hornbeam::test
