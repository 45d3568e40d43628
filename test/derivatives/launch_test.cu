#include <cstring>
#include <hornbeam/launch.hpp>

#include "test/support/suite.hpp"

namespace hornbeam::test {
namespace {

struct Store {
    template <class T>
    HORNBEAM_KERNEL void operator()(Index /*i*/, char /*misaligns*/, T value, Span<T> place) const {
        std::memcpy(place.data, &value, sizeof(T));
    }
};

template <class T>
void expect_bit_for_bit(T value) {
    const Array<T> place(exec(), 1);
    for_each(exec(), 1, Store{}, 'x', value, writable(place));
    EXPECT_EQ(std::memcmp(place.to_vector().data(), &value, sizeof(T)), 0) << typeid(T).name();
}

TEST(Launch, ScalarsArriveBitForBit) {
    expect_bit_for_bit(std::int8_t{-128});
    expect_bit_for_bit(std::uint16_t{65'535});
    expect_bit_for_bit(-2'147'483'647);
    expect_bit_for_bit(std::int64_t{-0x7fff'ffff'ffff'ffff});
    expect_bit_for_bit(~std::uint64_t{1});
    expect_bit_for_bit(Order::row_major);
    expect_bit_for_bit(std::numeric_limits<float>::denorm_min());
    expect_bit_for_bit(std::numeric_limits<float>::signaling_NaN());
    expect_bit_for_bit(-0.0);
    expect_bit_for_bit(std::nextafter(1.0, 2.0));
    expect_bit_for_bit(std::bit_cast<double>(0x7ff4'0000'dead'beefU));
    expect_bit_for_bit(std::complex<float>(0.1F, -1e-40F));
    expect_bit_for_bit(std::complex<double>(1e-310, infinity));
    expect_bit_for_bit(Vector<short, 3>{1, -2, 3});
    expect_bit_for_bit(Vector<bool, 2>{true, false});
}

/// nvcc takes no lambda in a test's own body.
void add_index_times(double factor, const Dense<double>& x, const Dense<double>& y) {
    const auto body = [=] HORNBEAM_KERNEL(Index i, DenseSpan<const double> from, DenseSpan<double> to) {
        to(i, 1) += factor * static_cast<double>(i) + from[i];
    };
    for_each(exec(), x.rows(), body, x, writable(y));
}

TEST(Launch, EachIndexIsVisitedOnce) {
    for (const Index rows : {0, 1, 127, 129, 5001}) {
        const Block x = random_block({rows, 1});
        Block expected(Size{rows, 2}, 1);
        const AnyDense y(exec(), real_double, expected, Arrangement::framed_rows);
        add_index_times(0.5, dense(exec(), x), y.as<double>());
        for (Index i = 0; i < rows; ++i) expected(i, 1) += 0.5 * static_cast<double>(i) + x(i);
        EXPECT_TRUE(equal(y.read(), expected));
    }
}

struct FailsAtOdd {
    template <class... Arguments>
    HORNBEAM_KERNEL void operator()(Task task, const Arguments&... /*arguments*/) const {
        if (task % 2 == 1) task.fail(static_cast<unsigned>(task.index));
    }
};

TEST(Launch, NothingFailsSilently) {
    EXPECT_ERROR(InvalidInput, for_each(exec(), 1000, FailsAtOdd{}), "code 999");
    EXPECT_ERROR(InvalidInput, for_each(exec(), -1, FailsAtOdd{}), "-1");
    const std::vector<double> constants(3);
    EXPECT_ERROR(InvalidInput, for_each(host(), 1, FailsAtOdd{}, writable(array_view(host(), constants))),
                 "const");
    if (exec().is_host()) return;
    EXPECT_ERROR(WrongMemory, for_each(exec(), 1, FailsAtOdd{}, 5, array_view(host(), constants)),
                 "argument 2", "clone");
    EXPECT_ERROR(WrongMemory, for_each(exec(), 1, FailsAtOdd{}, constants.data()), "argument 1");
    EXPECT_ERROR(WrongMemory, for_each(exec(), 1, FailsAtOdd{}, std::span(constants)), "argument 1");
    EXPECT_ERROR(WrongMemory, for_each(host(), 1, FailsAtOdd{}, Dense<double>(exec(), {1, 1})), "argument 1");
    for_each(exec(), 1, FailsAtOdd{}, Array<int>(exec(), 1).data(), static_cast<int*>(nullptr));
}

#ifdef __CUDACC__
TEST(Launch, ALaunchThatFailsThrows) {
    if (exec().is_host()) GTEST_SKIP() << "a CPU launches nothing";
    const FaultLog log(exec());
    const auto too_wide = [&](cudaStream_t stream) {
        detail::run_tasks<<<1, 1024, 0, stream>>>(0, 1, log.reporter(), FailsAtOdd{});
    };
    EXPECT_ERROR(DeviceError, detail::launch_checked(exec(), too_wide), "could not be launched");
    for_each(exec(), 1, FailsAtOdd{});
}
#endif

}  // namespace
}  // namespace hornbeam::test
