#include <gtest/gtest.h>

#include <array>
#include <cstdint>
#include <hornbeam/hornbeam.hpp>
#include <limits>
#include <list>
#include <span>
#include <vector>

namespace hornbeam::test {
namespace {

using Reals = std::vector<double>;
using Integers = std::vector<int>;

template <class R>
concept ArrayViewable = requires(Executor exec) { array_view(exec, std::declval<R>()); };
template <class R>
concept ColumnViewable = requires(Executor exec) { dense_view(exec, std::declval<R>()); };
template <class R>
concept BlockViewable = requires(Executor exec) {
    dense_view(exec, std::declval<R>(), Size{}, Order::row_major);
} || requires(Executor exec) { dense_view(exec, std::declval<R>(), Size{}, Strides{}); };
template <class Pointers, class Columns, class Entries>
concept CsrViewable = requires(Executor exec) {
    csr_view(exec, Size{}, std::declval<Pointers>(), std::declval<Columns>(), std::declval<Entries>());
};

template <class R>
constexpr int views_of =
    ArrayViewable<R> + ColumnViewable<R> + BlockViewable<R> + CsrViewable<Integers&, Integers&, R>;

static_assert(views_of<Reals&> == 4);
static_assert(views_of<const Reals&> == 4);
static_assert(views_of<std::array<float, 3>&> == 4);
static_assert(views_of<std::span<const std::complex<double>>> == 4);

// A view of a temporary container would dangle.
static_assert(views_of<Reals> == 0);
static_assert(views_of<const Reals> == 0);
static_assert(views_of<std::array<float, 3>> == 0);
static_assert(!CsrViewable<Integers, Integers&, Reals&>);
static_assert(!CsrViewable<Integers&, Integers, Reals&>);

static_assert(views_of<std::list<double>&> == 0);

template <class To, class Handle>
concept ClonesTo = requires(Executor exec, Handle handle) { clone<To>(exec, handle); };

static_assert(ClonesTo<float, Dense<double>> && ClonesTo<std::complex<float>, Csr<double>>);
static_assert(!ClonesTo<double, Dense<std::complex<double>>>, "the imaginary part would be lost");
static_assert(!ClonesTo<float, Csr<std::complex<float>>> && !ClonesTo<int, Dense<double>>);

static_assert(Value<float> && Value<std::complex<double>> && !Value<int> && !Value<long double>);
static_assert(IndexInteger<unsigned> && IndexInteger<long long> && !IndexInteger<short>);
static_assert(index_type_of<std::size_t> == IndexType::uint64 && index_type_of<int> == IndexType::int32);

template <class... Errors>
constexpr bool are_errors = (std::derived_from<Errors, Error> && ...);

static_assert(std::derived_from<Error, std::runtime_error>);
static_assert(are_errors<InvalidInput, WrongMemory, OutOfMemory, SetupFailed, Unsupported, DeviceError>);

TEST(Size, TakesAnyTwoIntegers) {
    const Size size{std::size_t{3} << 40U, short{4}};
    EXPECT_EQ(size.rows, Index{3} << 40);
    EXPECT_EQ(size.columns, 4);
    EXPECT_EQ(Size(), Size(0U, 0L));
    EXPECT_NE(Size(3, 4), Size(4, 3));
}

TEST(Size, RefusesWhatWouldWrap) {
    EXPECT_THROW(Size(-1, 3), InvalidInput);
    EXPECT_THROW(Size(3, std::numeric_limits<std::int64_t>::min()), InvalidInput);
    EXPECT_THROW(Size(std::uint64_t{1} << 63U, 3), InvalidInput);
    EXPECT_EQ(Size(std::numeric_limits<std::uint32_t>::max(), 1).rows, 4'294'967'295);
}

TEST(Strides, FollowTheOrder) {
    EXPECT_EQ(strides_of({5, 3}, Order::column_major), (Strides{1, 5}));
    EXPECT_EQ(strides_of({5, 3}, Order::row_major), (Strides{3, 1}));
}

TEST(Options, HoldWhatTheyWereGiven) {
    const SolverOptions options = Gmres{.preconditioner = Cg{.preconditioner = Jacobi{}}, .restart = 7};
    ASSERT_NE(options.get_if<Gmres>(), nullptr);
    EXPECT_EQ(options.get_if<Cg>(), nullptr);
    EXPECT_EQ(options.get_if<Gmres>()->restart, 7);
    const auto* inner = options.preconditioner().get_if<Cg>();
    ASSERT_NE(inner, nullptr);
    EXPECT_NE(inner->preconditioner.get_if<Jacobi>(), nullptr);
    EXPECT_NE(Preconditioner(options).get_if<Gmres>(), nullptr);
}

TEST(Options, AreValuesAndNotHandles) {
    const SolverOptions original = Cg{.stop = {.tolerance = 0.5}};
    SolverOptions copy = original;
    copy.stop().tolerance = 0.25;
    copy.preconditioner() = Jacobi{};
    EXPECT_EQ(copy.get_if<Cg>()->stop.tolerance, 0.25);
    EXPECT_EQ(original.stop().tolerance, 0.5);
    EXPECT_NE(original.preconditioner().get_if<None>(), nullptr);
}

TEST(Options, DefaultToAuto) {
    const SolverOptions options;
    EXPECT_NE(options.get_if<Auto>(), nullptr);
    EXPECT_NE(options.preconditioner().get_if<None>(), nullptr);
}

}  // namespace
}  // namespace hornbeam::test
