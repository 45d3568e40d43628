#pragma once

#include "core/pack/packed_matrix.hpp"
#include "hornbeam/options.hpp"

namespace hornbeam::detail {

/// A solver's matrix, on the solver's executor, with all that has been concluded from its values.
template <class T>
class System {
public:
    System(const Executor& exec, const std::shared_ptr<Operator<T>>& source, Packing packing, Values values,
           TransferListener listener);

    [[nodiscard]] const Executor& executor() const { return exec_; }
    [[nodiscard]] Size size() const { return size_; }
    [[nodiscard]] Values values() const { return checks_values_ ? Values::checked : Values::on_refresh; }
    [[nodiscard]] Packing packing() const { return packing_; }
    [[nodiscard]] const TransferListener& listener() const { return listener_; }

    /// Null for an operator that stores no matrix.
    [[nodiscard]] CsrMatrix<T>* stored() const { return resident_ ? &resident_->local() : nullptr; }
    /// The operator without the cost of packing it, for reading its diagonal.
    [[nodiscard]] Operator<T>& unpacked() const { return resident_ ? resident_->local() : *product_; }

    /// These four do their work on first use.
    [[nodiscard]] const std::shared_ptr<Operator<T>>& product();
    /// For a stored matrix, a second one. Null if the operator has no adjoint.
    [[nodiscard]] const std::shared_ptr<Operator<T>>& adjoint();
    /// The inverse of each row's largest entry. Null for an operator that stores no matrix.
    [[nodiscard]] const Real<T>* weights();
    /// The typical binary exponent of the entries.
    [[nodiscard]] int magnitude();
    /// An operator without entries shows its magnitude in one product, for which it borrows two vectors and
    /// two sums. Call it before magnitude().
    void probe(Block<T> x, Block<T> y, SquareSum* sums);

    [[nodiscard]] bool checks_values() const { return checks_values_ && resident_; }
    /// Whether the caller has changed the values since update(), as far as the options let it be known.
    [[nodiscard]] bool is_stale();
    /// Takes the caller's values, and draws every conclusion again.
    void update();
    /// Counts the updates.
    [[nodiscard]] Index version() const { return version_; }

private:
    void weigh_rows();
    void write_adjoint_values(const CsrMatrix<T>& adjoint) const;

    Executor exec_;
    Size size_;
    Packing packing_;
    bool checks_values_;
    TransferListener listener_;
    std::shared_ptr<Resident<T>> resident_;
    std::shared_ptr<Operator<T>> product_;
    std::shared_ptr<Operator<T>> adjoint_;
    Buffer<Index> adjoint_order_;  ///< Where each of its entries comes from.
    Buffer<Real<T>> weights_;
    std::optional<int> magnitude_;
    std::uint64_t fingerprint_ = 0;
    std::optional<std::uint64_t> next_fingerprint_;  ///< From is_stale(), for the update() that follows.
    bool interrupted_ = false;                       ///< An update() threw.
    Index version_ = 0;
};

}  // namespace hornbeam::detail
