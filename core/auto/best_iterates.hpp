#pragma once

#include "core/operator/operator.hpp"
#include "core/solver/verdict.hpp"

namespace hornbeam::detail {

/// For each column of one solve, the guess and the best x that a method has reached from it.
template <class T>
class BestIterates {
public:
    void start(Backend& backend, Block<const T> guess) {
        dense_ = backend.kernels<T>().dense.get();
        verdicts_.clear();
        guess_.reserve(backend, guess.size);
        dense_->copy(guess, guess_.block());
    }

    void restore_guess(Block<T> x) const { dense_->copy(guess_.block(), x); }

    /// Comes before keep(). Most solves never need the room.
    void reserve(Backend& backend) { best_.reserve(backend, guess_.block().size); }

    /// Takes the columns of an attempt that are better than those of the attempts before it.
    void keep(const std::vector<Verdict>& verdicts, Block<const T> x) {
        const bool is_first = verdicts_.empty();
        if (is_first) verdicts_ = verdicts;
        for (Index j = 0; j < x.size.columns; ++j) {
            if (!is_first && distance(verdicts[j]) >= distance(verdicts_[j])) continue;
            verdicts_[j] = verdicts[j];
            dense_->copy(x.columns(j, 1), best_.block().columns(j, 1));
        }
    }

    /// Replaces each column that did not converge by an earlier attempt's, or the guess, if that is better.
    /// One that the caller's criterion stopped stays as the caller saw it.
    void choose(std::vector<Verdict>& verdicts, Block<T> x) const {
        for (Index j = 0; j < x.size.columns; ++j) {
            Verdict& verdict = verdicts[j];
            if (verdict.converged() || verdict.status == Status::stopped ||
                !is_finite(verdict.final_residual))
                continue;
            double least = distance(verdict);
            if (!verdicts_.empty() && distance(verdicts_[j]) < least) {
                least = distance(verdicts_[j]);
                dense_->copy(best_.block().columns(j, 1), x.columns(j, 1));
                take_figures(verdict, verdicts_[j]);
            }
            if (verdict.initial_residual < least && verdict.final_residual > 0) {
                dense_->copy(guess_.block().columns(j, 1), x.columns(j, 1));
                verdict.relative_residual *= verdict.initial_residual / verdict.final_residual;
                verdict.final_residual = verdict.initial_residual;
            }
        }
    }

private:
    static double distance(const Verdict& verdict) {
        if (verdict.converged()) return -1;
        return verdict.b_has_vanished ? largest<double> : verdict.final_residual;
    }

    static void take_figures(Verdict& verdict, const Verdict& better) {
        verdict.final_residual = better.final_residual;
        verdict.relative_residual = better.relative_residual;
        if (!better.converged()) return;
        verdict.status = Status::converged;
        verdict.message.clear();
    }

    const DenseKernels<T>* dense_ = nullptr;
    Vectors<T> guess_;
    Vectors<T> best_;
    std::vector<Verdict> verdicts_;  ///< Of `best_`.
};

}  // namespace hornbeam::detail
