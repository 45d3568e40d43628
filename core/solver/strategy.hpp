#pragma once

#include "core/solver/driver.hpp"
#include "core/solver/matrices.hpp"
#include "hornbeam/solver.hpp"

namespace hornbeam::detail {

/// How a solver goes about its solves. This one keeps to the method that it is given.
template <class T>
class Strategy : public Interface {
public:
    Strategy(Matrices<T>& matrices, const SolverOptions& options) : matrices_(matrices) { take_up(options); }

    [[nodiscard]] Engine<T>& engine() const { return method_->engine; }
    [[nodiscard]] Index revision() const { return past_revisions_ + engine().revision(); }

    virtual std::vector<Verdict> solve(Block<const T> b, Block<T> x, const Request& request) {
        System<T>& system = engine().system();
        if (!request.is_adjoint || system.is_own_adjoint()) return method_->driver.solve(b, x, request);
        if (!system.product()->has_adjoint() && system.facts().hermitian)
            return solve_as_if_hermitian(b, x, request);
        if (!method_->adjoint_driver) method_->adjoint_driver.emplace(engine().adjoint(), method_->options);
        return method_->adjoint_driver->solve(b, x, request);
    }
    /// Brings the preconditioner up to the values.
    virtual void refresh() {
        matrices_.update_preconditioner_system();
        engine().refresh();
    }
    [[nodiscard]] virtual Decision decision() const {
        return {method_->options, "the options name this method"};
    }

protected:
    /// For one that then takes up a method of its own choice.
    explicit Strategy(Matrices<T>& matrices) : matrices_(matrices) {}

    [[nodiscard]] Matrices<T>& matrices() const { return matrices_; }

    /// If it throws, the old method still serves.
    void take_up(const SolverOptions& options) {
        auto fresh = std::make_unique<Running>(matrices_, options);
        if (method_) past_revisions_ = revision() + 1;
        method_ = std::move(fresh);
    }

private:
    /// Two products can only suggest that a callback is Hermitian, so each solution is checked.
    std::vector<Verdict> solve_as_if_hermitian(Block<const T> b, Block<T> x, const Request& request) {
        std::vector<Verdict> verdicts = method_->driver.solve(b, x, request);
        for (Index j = 0; j < b.size.columns; ++j) {
            if (verdicts[j].converged() &&
                !method_->driver.solves_adjoint_too(b.columns(j, 1), x.columns(j, 1), request.rule))
                throw Unsupported(no_adjoint_message);
        }
        return verdicts;
    }

    struct Running {
        Running(Matrices<T>& matrices, const SolverOptions& given)
            : options(given),
              engine(matrices.system(), matrices.preconditioner_system(), as_iteration(given)),
              driver(engine, given) {}

        SolverOptions options;
        Engine<T> engine;
        Driver<T> driver;
        std::optional<Driver<T>> adjoint_driver;
    };

    Matrices<T>& matrices_;
    std::unique_ptr<Running> method_;
    Index past_revisions_ = 0;
};

}  // namespace hornbeam::detail
