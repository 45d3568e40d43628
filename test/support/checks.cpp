#include "test/support/checks.hpp"

#include <algorithm>
#include <cctype>
#include <cmath>
#include <cstring>

namespace hornbeam::test {
namespace {

using testing::AssertionFailure;
using testing::AssertionResult;
using testing::AssertionSuccess;

double largest_part(Scalar value) { return std::max(std::abs(value.real()), std::abs(value.imag())); }

/// What is wrong with one column's report, or null.
/// A long row that is summed in sequence rounds in proportion to its length.
double rounding_steps(const Matrix& matrix) {
    Index longest = 0;
    for (Index row = 0; row < matrix.rows(); ++row)
        longest = std::max(longest, matrix.row_ptrs[row + 1] - matrix.row_ptrs[row]);
    return std::max(4.0, static_cast<double>(longest) / 32);
}

const char* fault_in(const ColumnResult& report, double residual, double b_norm, double rounding,
                     double allowed) {
    if (!(std::abs(report.final_residual - residual) <= rounding + 1e-4 * residual)) {
        return "final_residual is wrong";
    }
    if (!(std::abs(report.relative_residual * b_norm - report.final_residual) <=
          1e-4 * report.final_residual)) {
        return "relative_residual is not final_residual over the norm of b";
    }
    if (!report.converged()) return report.message.empty() ? "a failure has no message" : nullptr;
    if (!report.message.empty()) return "a success has a message";
    return report.final_residual <= allowed * (1 + 1e-5) ? nullptr : "converged is not earned";
}

}  // namespace

AssertionResult near(const Block& actual, const Block& expected, double tolerance) {
    if (actual.size != expected.size) {
        return AssertionFailure() << "the size is " << actual.size << ", not " << expected.size;
    }
    for (Index j = 0; j < expected.size.columns; ++j) {
        double allowed = 0;
        for (Index i = 0; tolerance > 0 && i < expected.size.rows; ++i) {
            allowed = std::max(allowed, tolerance * largest_part(expected(i, j)));
        }
        for (Index i = 0; i < expected.size.rows; ++i) {
            if (actual(i, j) == expected(i, j)) continue;
            if (is_finite(actual(i, j)) && largest_part(actual(i, j) - expected(i, j)) <= allowed) continue;
            return AssertionFailure() << "entry (" << i << ", " << j << ") of " << expected.size << " is "
                                      << actual(i, j) << ", not " << expected(i, j);
        }
    }
    return AssertionSuccess();
}

AssertionResult equal(const Block& actual, const Block& expected) { return near(actual, expected, 0); }

AssertionResult equal(const Matrix& actual, const Matrix& expected) {
    if (actual.size() != expected.size()) return AssertionFailure() << "the size is " << actual.size();
    if (actual.row_ptrs != expected.row_ptrs) return AssertionFailure() << "the row pointers differ";
    if (actual.col_idxs != expected.col_idxs) return AssertionFailure() << "the columns differ";
    if (actual.values != expected.values) return AssertionFailure() << "the values differ";
    return AssertionSuccess();
}

AssertionResult same_bits(const Block& actual, const Block& expected) {
    if (actual.size != expected.size) return AssertionFailure() << "the size is " << actual.size;
    for (std::size_t k = 0; k < actual.entries.size(); ++k) {
        if (std::memcmp(&actual.entries[k], &expected.entries[k], sizeof(Scalar)) != 0) {
            return AssertionFailure()
                   << "entry " << k << " is " << actual.entries[k] << ", not " << expected.entries[k];
        }
    }
    return AssertionSuccess();
}

AssertionResult truthful(const Solution& solution, ValueType type, const Matrix& matrix, const Block& b,
                         double tolerance) {
    if (!is_finite(solution.x)) return AssertionFailure() << "x is not finite after: " << solution.result;
    for (Index j = 0; j < b.size.columns; ++j) {
        const Block column = b.column(j);
        const Block x = solution.x.column(j);
        const double residual = residual_norm(matrix, column, x);
        const double rounding = rounding_steps(matrix) * type.epsilon() * residual_scale(matrix, column, x);
        // The rounding floor meets the default tolerance too, while it is far below b.
        const double floor = std::min(4 * rounding, std::pow(type.epsilon(), 0.25) * norm(column));
        const double allowed = tolerance > 0 ? tolerance * norm(column)
                                             : std::max(type.default_tolerance() * norm(column), floor);
        if (const char* fault =
                fault_in(solution.result.column(j), residual, norm(column), rounding, allowed)) {
            return AssertionFailure() << fault << " in column " << j << ", whose residual is " << residual
                                      << " for a b of norm " << norm(column) << ": " << solution.result;
        }
    }
    return AssertionSuccess();
}

AssertionResult solves(const Solution& solution, ValueType type, const Matrix& matrix, const Block& b,
                       double tolerance) {
    if (!solution.result.converged()) return AssertionFailure() << solution.result;
    for (const ColumnResult& column : solution.result.columns) {
        if (!column.converged()) return AssertionFailure() << "the summary hides: " << column.message;
    }
    return truthful(solution, type, matrix, b, tolerance);
}

AssertionResult finds(const Solution& solution, ValueType type, const Block& expected) {
    if (!solution.result.converged()) return AssertionFailure() << solution.result;
    return near(solution.x, expected, 10 * type.default_tolerance());
}

AssertionResult mentions(std::string_view text, std::initializer_list<std::string_view> words) {
    const auto is_digit = [](char letter) { return std::isdigit(static_cast<unsigned char>(letter)) != 0; };
    const auto joins = [&](std::size_t gap) {
        return gap > 0 && gap < text.size() && is_digit(text[gap - 1]) && is_digit(text[gap]);
    };
    for (const std::string_view word : words) {
        std::size_t at = text.find(word);
        while (at != std::string_view::npos && (joins(at) || joins(at + word.size()))) {
            at = text.find(word, at + 1);
        }
        if (at == std::string_view::npos)
            return AssertionFailure() << '"' << word << "\" is not in: " << text;
    }
    return AssertionSuccess();
}

}  // namespace hornbeam::test
