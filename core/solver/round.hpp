#pragma once

#include "core/operator/operator.hpp"
#include "core/solver/loop.hpp"

namespace hornbeam::detail {

/// A diagonal preconditioner, as a vector pass applies it.
template <class T>
struct Diagonal {
    const T* entries = nullptr;
    Real<T> scale = 1;  ///< Every entry, if there are none.

    HB_INLINE T times(Index row, T value) const {
        return entries != nullptr ? entries[row] * value : scale * value;
    }
};

/// One run of a method: from d = 0, bring A d towards r until the loop ends. The method may overwrite r.
template <class T>
struct Round {
    Operator<T>* matrix;
    /// Null if the preconditioner is `diagonal`, which the method folds into its own passes.
    Operator<T>* preconditioner;
    Diagonal<T> diagonal;
    /// Row weights for the residual's norm, or null. Only for a method that is_symmetric().
    const Real<T>* weights;
    Block<T> r;
    Block<T> d;
    Loop* loop;
    /// The most iterations that the round can take.
    Index iterations;

    [[nodiscard]] bool folded() const { return preconditioner == nullptr; }
    [[nodiscard]] Backend& backend() const { return matrix->backend(); }

    /// Gives each the shape of r.
    template <std::same_as<Vectors<T>>... Each>
    void reserve(Each&... vectors) const {
        ((vectors.block().size == r.size ? void() : loop->forget_recording()), ...);
        (vectors.reserve(backend(), r.size), ...);
    }

    template <class U>
    void reserve(Buffer<U>& buffer, Index size) const {
        if (!buffer.holds(backend(), size)) loop->forget_recording();
        buffer.reserve(backend(), size);
    }
};

/// A method with its workspace, on one backend.
template <class T>
class Algorithm : public Interface {
public:
    /// Whether the method needs a symmetric system, whose rows cannot be scaled.
    [[nodiscard]] virtual bool is_symmetric() const = 0;
    [[nodiscard]] virtual bool minimises_residual() const = 0;
    /// Whether a round may end in Phase::restart, or need the host, within so many iterations.
    [[nodiscard]] virtual bool needs_host(Index iterations) const = 0;

    /// Allocates what run() needs. It comes before run(), and outside any recording.
    virtual void reserve(const Round<T>& round) = 0;
    virtual void run(const Round<T>& round) = 0;
};

}  // namespace hornbeam::detail
