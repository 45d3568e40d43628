#pragma once

#include "core/amg/plan.hpp"
#include "core/operator/operator.hpp"
#include "core/pack/best_format.hpp"

namespace hornbeam::detail {

/// A matrix of the cycle. It keeps its values only as long as its layout needs them.
template <class S>
class LevelMatrix {
public:
    /// The graph must be the same each time, and outlive this.
    void assign(Backend& backend, const Graph& graph, Buffer<S> values, Packing packing, bool keeps_values,
                bool with_adjoint);

    /// The adjoint needs `with_adjoint`.
    [[nodiscard]] const LevelMatrix& or_adjoint(bool adjoint) const { return adjoint ? *adjoint_ : *this; }

    void multiply(const Product<S>& product) const;
    /// Needs `keeps_values`.
    [[nodiscard]] Blocks<const S> data() const { return {graph_, 1, 1, values_.data()}; }
    [[nodiscard]] Layout layout() const { return best_ ? best_->format().layout() : Layout::csr; }
    [[nodiscard]] Index bytes() const;

private:
    Backend* backend_ = nullptr;
    Graph graph_;
    Buffer<S> values_;
    std::optional<BestFormat<S>> best_;
    TransposedGraph transposed_;
    std::unique_ptr<LevelMatrix> adjoint_;
};

/// One level of the cycle, scaled and in the cycle's precision.
template <class S>
class Level {
public:
    Level(Backend& backend, Index rows) : backend_(backend), rows_(rows) {}

    [[nodiscard]] Index rows() const { return rows_; }
    [[nodiscard]] LevelMatrix<S>& matrix() { return matrix_; }
    /// From the next level, and to it.
    [[nodiscard]] LevelMatrix<S>& interpolation() { return interpolation_; }
    [[nodiscard]] LevelMatrix<S>& restriction() { return restriction_; }
    [[nodiscard]] Index bytes() const;

    /// Suits the smoother to the matrix. Returns the matrix's largest eigenvalue, or a bound on it.
    double tune_smoother(const Plan& plan, Index sweeps, Dominance* dominance);
    /// Makes this the level that is solved exactly.
    void set_inverse(Buffer<Wide<S>> inverse) { inverse_ = std::move(inverse); }
    /// The same, by an operator that its owner prepares.
    void set_solver(Operator<S>* solver) { solver_ = solver; }
    [[nodiscard]] bool is_inverted() const { return inverse_.size() > 0 || solver_ != nullptr; }

    /// Returns whether a vector moved.
    bool reserve(Index columns, bool visited_twice);
    /// Where the right-hand side is to be put.
    [[nodiscard]] Block<S> b() const { return b_.block(); }

    /// Makes the cycles that follow those of the adjoint, or not.
    void use_adjoint(bool adjoint) { is_adjoint_ = adjoint; }
    /// One cycle from zero. `solve_next`, if there is a next level, returns the solution for its b(). The
    /// result is in this level's own vectors.
    Block<S> cycle(Block<const S> b, Level* next, const std::function<Block<S>()>& solve_next);
    /// Two cycles for b(), the second on the residual of the first. With `krylov` they are combined as by
    /// flexible CG or GCR (Notay and Vassilevski, 2008).
    Block<S> cycle_twice(bool krylov, bool hermitian, const std::function<Block<S>(Block<const S>)>& once);

private:
    [[nodiscard]] const Kernels<S>& kernels() const { return backend_.kernels<S>(); }
    [[nodiscard]] const LevelMatrix<S>& a() const { return matrix_.or_adjoint(is_adjoint_); }
    [[nodiscard]] const LevelMatrix<S>& down() const {
        return is_adjoint_ ? interpolation_.or_adjoint(true) : restriction_;
    }
    [[nodiscard]] const LevelMatrix<S>& up() const {
        return is_adjoint_ ? restriction_.or_adjoint(true) : interpolation_;
    }
    [[nodiscard]] double largest_eigenvalue(Dominance* dominance);
    void relax(Index step, bool forward, Block<const S> b, Block<S>& x, Block<S>& spare) const;

    Backend& backend_;
    Index rows_;
    LevelMatrix<S> matrix_;
    LevelMatrix<S> interpolation_;
    LevelMatrix<S> restriction_;
    Buffer<Wide<S>> inverse_;
    Operator<S>* solver_ = nullptr;
    bool is_adjoint_ = false;
    bool gauss_seidel_ = false;
    /// Step k of the smoother is x ← x + weights_[k] · (b − A x).
    std::vector<Real<S>> weights_;
    Vectors<S> b_, x_, spare_;
    Vectors<S> first_, first_product_, residual_;
    Buffer<ProductDots<S>> dots_;
};

}  // namespace hornbeam::detail
