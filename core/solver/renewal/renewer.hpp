#pragma once

#include "core/solver/renewal/renewal_policy.hpp"
#include "core/solver/strategy.hpp"

namespace hornbeam::detail {

/// Applies a RenewalPolicy to a method that has just been set up. All ranks come to the same choices.
template <class T>
class Renewer {
public:
    Renewer(Matrices<T>& matrices, NestedSolver<T>& method, const SolverOptions& options);

    [[nodiscard]] const RenewalPolicy& policy() const { return policy_; }

    /// What to renew before a solve. It first tells the policy if the values have changed.
    [[nodiscard]] std::optional<Renewal> due();
    /// Without a grade, it does what the options say, or more if that pays. Returns the cost, in iterations.
    double renew(std::optional<Renewal> grade);

    /// Makes a request give up once the policy's remedy would be quicker. It must not outlast this.
    void watch(Request& request, Index columns);
    /// Tells the policy how the watched solve went.
    void note_solve();
    [[nodiscard]] bool has_given_up() const { return has_given_up_; }

private:
    /// The residual norms of one column of a watched solve.
    struct Course {
        double first = 0;
        double goal = 0;
        double least = 0;
        Index iterations = 0;

        [[nodiscard]] double digits_to(double norm) const {
            return std::log10(first / std::max(norm, goal / 100));
        }
    };

    [[nodiscard]] System<T>& system() const { return *matrices_.system(); }
    [[nodiscard]] Effort effort_of(const Course& course) const;
    void keep_row_weights();
    [[nodiscard]] double drift();

    Matrices<T>& matrices_;
    NestedSolver<T>& method_;
    Renewal usual_grade_;
    RenewalPolicy policy_;
    Index version_;
    Buffer<Real<T>> old_weights_;  ///< From the last renewal.
    Buffer<Real<T>> ratios_;
    std::vector<Course> courses_;
    bool has_given_up_ = false;
    bool is_half_renewed_ = false;  ///< An error or the time limit has cut the last renewal short.
};

}  // namespace hornbeam::detail
