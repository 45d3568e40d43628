#pragma once

#include <optional>

#include "core/matrix/csr/csr_kernels.hpp"
#include "core/matrix/csr/structure.hpp"
#include "core/matrix/operator/operator.hpp"

namespace hornbeam::detail {

struct ValueMap;
template <class T>
class DirichletRecord;

/// A matrix with entries, in arrays that are known to be valid.
template <class T>
class StoredMatrix : public Operator<T> {
public:
    StoredMatrix(Structure structure, Array<Public<T>> values)
        : Operator<T>(values.executor(), structure.size, Sharing::concurrent),
          structure_(std::move(structure)),
          values_(std::move(values)) {}

    [[nodiscard]] const Structure& structure() const { return structure_; }
    [[nodiscard]] const Array<Public<T>>& values() const { return values_; }
    /// All arrays of values, in the order in which map() counts them.
    [[nodiscard]] virtual std::span<const Array<Public<T>>> value_parts() const { return {&values_, 1}; }
    /// Null if the values stand in the order of the structure.
    [[nodiscard]] virtual const ValueMap* map() const { return nullptr; }

private:
    [[nodiscard]] OperatorTraits own_traits(const OperatorTraits& /*children*/) const override {
        return {.has_adjoint = true, .has_diagonal = true};
    }

    Structure structure_;
    Array<Public<T>> values_;
};

/// Implements the public Csr.
template <class T>
class CsrMatrix final : public StoredMatrix<T> {
public:
    using StoredMatrix<T>::StoredMatrix;

    [[nodiscard]] CsrData<T> data() const {
        return {this->structure().view(), native(this->values().data())};
    }

    void apply(MultiVectorView<const T> x, MultiVectorView<T> y) override { apply_scaled(T{1}, x, T{0}, y); }
    void apply_scaled(T alpha, MultiVectorView<const T> x, T beta, MultiVectorView<T> y) override;
    void apply_adjoint(MultiVectorView<const T> x, MultiVectorView<T> y) override;
    void write_diagonal(T* diagonal) override {
        CsrKernels<T>::of(this->backend()).diagonal(data(), diagonal);
    }

    /// What Dirichlet conditions have taken out of the values, or null. Only core/assembly/ looks inside.
    std::shared_ptr<DirichletRecord<T>> elimination;

private:
    struct Adjoint {
        Transposition transposition;
        Buffer<T> values;
        std::unique_ptr<Multiplier<T>> multiplier;
    };

    // Made on first use, so that a view costs no memory.
    std::mutex mutex_;
    std::unique_ptr<Multiplier<T>> multiplier_;
    std::unique_ptr<Adjoint> adjoint_;
};

template <Value V>
std::shared_ptr<CsrMatrix<Native<V>>> matrix_of(const Csr<V>& handle) {
    return std::static_pointer_cast<CsrMatrix<Native<V>>>(Access::implementation<V>(handle));
}

}  // namespace hornbeam::detail
