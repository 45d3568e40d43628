#pragma once

#include <gtest/gtest.h>

#include <functional>
#include <initializer_list>
#include <string>
#include <string_view>

#include "test/support/any_operator.hpp"

namespace hornbeam::test {

/// Equal as numbers, so a NaN fails.
testing::AssertionResult equal(const Block& actual, const Block& expected);
testing::AssertionResult equal(const Matrix& actual, const Matrix& expected);

/// No entry is off by more than `tolerance` times the largest in its column of `expected`.
testing::AssertionResult near(const Block& actual, const Block& expected, double tolerance);

testing::AssertionResult same_bits(const Block& actual, const Block& expected);

/// Each column's report agrees with a residual recomputed here: x is finite, the figures are right,
/// `converged` is earned, and any other status is explained. Zero stands for the type's default tolerance.
testing::AssertionResult truthful(const Solution& solution, ValueType type, const Matrix& matrix,
                                  const Block& b, double tolerance = 0);

/// Truthful, and converged.
testing::AssertionResult solves(const Solution& solution, ValueType type, const Matrix& matrix,
                                const Block& b, double tolerance = 0);

/// Converged to `expected`, as nearly as the default tolerance gives on a well-conditioned matrix.
testing::AssertionResult finds(const Solution& solution, ValueType type, const Block& expected);

/// Whether each of `words` occurs in `text`, and not as part of a longer number.
testing::AssertionResult mentions(std::string_view text, std::initializer_list<std::string_view> words);

/// The message of the `Expected` that `action` throws, or nothing if it returns.
template <class Expected>
std::optional<std::string> message_of(const std::function<void()>& action) {
    try {
        action();
    } catch (const Expected& error) {
        return error.what();
    }
    return std::nullopt;
}

/// Whether `action` throws an `Expected` that mentions `words`.
template <class Expected>
testing::AssertionResult throws(const std::function<void()>& action,
                                std::initializer_list<std::string_view> words = {}) {
    try {
        const auto message = message_of<Expected>(action);
        return message ? mentions(*message, words) : testing::AssertionFailure() << "nothing was thrown";
    } catch (const std::exception& error) {
        return testing::AssertionFailure() << "another type was thrown: " << error.what();
    }
}

}  // namespace hornbeam::test

/// Expects that evaluating `expression` throws a `Type` whose message has the words that follow, if any.
#define EXPECT_ERROR(Type, expression, ...) \
    EXPECT_TRUE(::hornbeam::test::throws<Type>([&] { static_cast<void>(expression); }, {__VA_ARGS__}))
