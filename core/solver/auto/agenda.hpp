#pragma once

#include "core/solver/auto/plan.hpp"

namespace hornbeam::detail {

/// Decides which candidate of a Plan comes next. They come in the plan's order, except that Direct is taken
/// as soon as it is expected to be quicker than going on without it.
class Agenda {
public:
    Agenda(const Auto& options, const MatrixSummary& summary, CostModel costs);

    [[nodiscard]] const MatrixSummary& summary() const { return summary_; }
    [[nodiscard]] const Candidate& operator[](std::size_t place) const { return plan_[place]; }

    /// The untried candidate that suits so many columns best, if any is left.
    [[nodiscard]] std::optional<std::size_t> next(Index columns) const;
    [[nodiscard]] bool is_last(std::size_t place) const { return place + 1 == plan_.size(); }
    /// A multigrid's twin that is cheaper to renew, if there is one and it is untried.
    [[nodiscard]] std::optional<std::size_t> cheaper_twin(std::size_t place) const {
        const std::size_t next = place + 1;
        return next < plan_.size() && plan_[next].is_for_changing_values && !is_tried_[next]
                   ? std::optional(next)
                   : std::nullopt;
    }
    /// Direct, if it is untried.
    [[nodiscard]] std::optional<std::size_t> direct() const {
        return direct_is_open() ? direct_ : std::nullopt;
    }
    /// Direct, if it is untried and its factors are small.
    [[nodiscard]] std::optional<std::size_t> small_direct() const;
    /// Direct, if it is untried and quicker than `iterations` of another candidate. `load` is that of all
    /// solves that these iterations stand for.
    [[nodiscard]] std::optional<std::size_t> direct_instead(std::size_t place, double iterations,
                                                            double load) const;

    /// Direct, if it is untried, and so many factorisations with solves of this total load take less time.
    [[nodiscard]] std::optional<std::size_t> direct_for_sequence(double seconds, double load,
                                                                 double factorisations) const;
    /// Whether a candidate that has failed is expected to take well under so long for one solve, where it
    /// works.
    [[nodiscard]] bool has_quicker_failure(double seconds) const { return 2 * quickest_failure_ < seconds; }
    [[nodiscard]] double wasted_seconds() const { return wasted_seconds_; }

    void mark_tried(std::size_t place) { is_tried_[place] = true; }
    /// Whether errors may hide in a large space that the matrix nearly annihilates and no method here knows,
    /// as they do in the gradients of edge elements. Slow convergence is the only sign of that.
    [[nodiscard]] bool may_hide_errors() const { return may_hide_errors_; }
    [[nodiscard]] bool is_singular() const { return is_singular_; }
    /// Counts the time that went into a candidate which has failed.
    void charge(std::size_t place, Index iterations, Index columns);

private:
    [[nodiscard]] bool direct_is_open() const { return direct_ && !is_tried_[*direct_]; }
    [[nodiscard]] bool prefers_direct_to(const Candidate& rival, Index columns) const;

    MatrixSummary summary_;
    CostModel costs_;
    Plan plan_;
    std::vector<bool> is_tried_;
    std::optional<std::size_t> direct_;
    bool is_singular_;
    bool may_hide_errors_;
    double wasted_seconds_ = 0;
    double quickest_failure_ = largest<float>;
};

/// Throws InvalidInput if a hint does not have the matrix's rows.
template <class T>
Agenda agenda_for(System<T>& system, System<T>& preconditioner_system, const Auto& options);

}  // namespace hornbeam::detail
