#pragma once

#include <fmt/core.h>

#include "core/solver/system.hpp"

namespace hornbeam::detail {

template <class T>
class InverseDiagonal final : public Operator<T> {
public:
    explicit InverseDiagonal(const System<T>& system)
        : Operator<T>(system.executor(), system.size()), inverse_(this->backend(), system.size().rows) {
        if (!system.unpacked().has_diagonal()) {
            throw Unsupported(
                "Jacobi needs the diagonal, and this operator has none; pass {.diagonal = ...} to "
                "make_operator, or "
                "choose another preconditioner, such as None{}");
        }
        invert(system, inverse_);
    }

    /// If it throws, the old diagonal still serves.
    void refresh(const System<T>& system) {
        const Buffer<T> fresh(this->backend(), inverse_.size());
        invert(system, fresh);
        copy_bytes(this->backend(), inverse_.data(), this->backend(), fresh.data(), fresh.bytes());
    }

    void apply(Block<const T> x, Block<T> y) override {
        this->kernels().dense->multiply_rows(inverse_.data(), x, y);
    }

    [[nodiscard]] bool has_adjoint() const override { return true; }
    void apply_adjoint(Block<const T> x, Block<T> y) override {
        const Buffer<T> conjugate(this->backend(), inverse_.size());
        this->kernels().csr->gather(inverse_.data(), nullptr, inverse_.size(), true, conjugate.data());
        this->kernels().dense->multiply_rows(conjugate.data(), x, y);
    }

    [[nodiscard]] bool has_diagonal() const override { return true; }
    void write_diagonal(T* diagonal) override {
        copy_bytes(this->backend(), diagonal, this->backend(), inverse_.data(), inverse_.bytes());
    }

    [[nodiscard]] std::optional<const T*> as_diagonal() const override { return inverse_.data(); }
    [[nodiscard]] bool can_be_recorded() const override { return true; }

private:
    void invert(const System<T>& system, const Buffer<T>& target) const {
        system.unpacked().write_diagonal(target.data());
        const Index row = this->kernels().csr->invert(target.data(), target.size());
        if (row == target.size()) return;
        const T entry = target.read(row);
        const int base = system.stored() == nullptr ? 0 : system.stored()->structure().base;
        if (!is_finite(entry)) {
            throw SetupFailed(fmt::format("the diagonal entry of row {} (counted from {}) is not finite",
                                          row + base, base));
        }
        throw SetupFailed(
            fmt::format("Jacobi divides by the diagonal, which is {} in row {} (counted from {}); choose "
                        "another preconditioner, or none",
                        entry == T{0} ? "zero or missing" : "too small to invert", row + base, base));
    }

    Buffer<T> inverse_;
};

}  // namespace hornbeam::detail
