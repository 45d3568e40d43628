#pragma once

#include "core/solver/system.hpp"
#include "hornbeam/options.hpp"

namespace hornbeam::detail {

template <class T>
struct Preconditioning {
    std::shared_ptr<Operator<T>> inverse;  ///< Null for None.
    /// Follows the system's values. It does nothing for an operator that the caller owns.
    std::function<void()> refresh = [] {};
    /// Tells a nested solver whether the solve that it serves scales rows.
    std::function<void(bool)> inherit_row_scaling = [](bool /*outer*/) {};
};

/// On the system's executor.
template <class T>
Preconditioning<T> build_preconditioner(const std::shared_ptr<System<T>>& system,
                                        const Preconditioner& options, Precision precision);

}  // namespace hornbeam::detail
