#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <type_traits>
#include <utility>

#include "hornbeam/dense.hpp"

namespace hornbeam {

namespace detail {
template <class T>
class Operator;

[[noreturn]] void refuse_empty_handle();
}  // namespace detail

/// A matrix, a preconditioner, a solver or a callback. A handle: copies share one operator.
///
/// It works on executor(); vectors on other executors are copied there, and the output is copied back. On
/// CUDA, a call whose vectors are all on that executor may return before the work is done. A wrong shape, an
/// output that overlaps the input, and an output that views const data each throw InvalidInput.
template <Value V>
class LinOp {
public:
    using value_type = V;

    [[nodiscard]] const Executor& executor() const;
    [[nodiscard]] Size size() const;
    [[nodiscard]] Index rows() const { return size().rows; }
    [[nodiscard]] Index columns() const { return size().columns; }

    /// y ← op(x), whatever y held.
    void apply(const Dense<V>& x, const Dense<V>& y) const { apply(V{1}, x, V{0}, y); }

    /// y ← alpha · op(x) + beta · y. With beta zero, y is not read.
    void apply(V alpha, const Dense<V>& x, V beta, const Dense<V>& y) const;

    /// y ← opᴴ(x). Throws Unsupported unless has_adjoint().
    void apply_adjoint(const Dense<V>& x, const Dense<V>& y) const;
    [[nodiscard]] bool has_adjoint() const;

    /// A new column on executor(). Throws Unsupported unless has_diagonal().
    [[nodiscard]] Dense<V> diagonal() const;
    [[nodiscard]] bool has_diagonal() const;

protected:
    using Implementation = detail::Operator<detail::Native<V>>;

    explicit LinOp(std::shared_ptr<Implementation> implementation)
        : implementation_(std::move(implementation)) {}
    [[nodiscard]] Implementation& implementation() const { return *shared(); }
    [[nodiscard]] bool is_empty() const { return !implementation_; }

private:
    friend detail::Access;

    [[nodiscard]] const std::shared_ptr<Implementation>& shared() const {
        if (is_empty()) detail::refuse_empty_handle();
        return implementation_;
    }

    std::shared_ptr<Implementation> implementation_;
};

/// Writes every entry of y from x. Both have a row stride of 1, and are valid only during the call.
template <Value V>
using ApplyFunction = std::function<void(const Dense<V>& x, Dense<V>& y)>;

template <Value V>
struct OperatorOptions {
    ApplyFunction<V> apply_adjoint{};
    /// One column, on any executor, as Jacobi needs it. It is shared, and read again by refresh().
    std::optional<Dense<V>> diagonal{};
    /// Whether a callback accepts several columns at once. Otherwise it is called for each column.
    bool several_columns = false;
    /// Promises that a callback only launches work on `where.stream()`, queries that stream in every call,
    /// and neither allocates nor synchronises. A CUDA solve then records the launches in a graph and replays
    /// them with the same arguments. The recording is used until the solve ends or, under Values::on_refresh,
    /// until refresh().
    bool capturable = false;
    /// False for a preconditioner that varies from call to call, such as an inner solve. Methods then take
    /// their flexible form.
    bool linear = true;
};

/// An operator without a stored matrix. The callbacks get vectors in the memory of `where`, whatever executor
/// the solver runs on. An exception from a callback reaches the caller of solve(). A solver scales its
/// vectors by powers of two, and makes a few calls beyond its iterations, some with random vectors.
template <Value V>
LinOp<V> make_operator(const Executor& where, Size size, std::type_identity_t<ApplyFunction<V>> apply,
                       const std::type_identity_t<OperatorOptions<V>>& options = {});

/// Applies a real operator, which it shares, to the real and imaginary parts of complex vectors.
template <Value R>
    requires std::floating_point<R>
LinOp<std::complex<R>> as_complex(const LinOp<R>& real_operator);

}  // namespace hornbeam
