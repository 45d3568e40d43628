#include "hornbeam/gradient.hpp"

#include <fmt/core.h>

#include "benchmark/checks.hpp"
#include "benchmark/suites/suites.hpp"
#include "hornbeam/problems.hpp"

namespace hornbeam::bench {
namespace {

/// The loss is the sum of x, for a b of ones.
class GradientSuite {
public:
    GradientSuite(const Bench& bench, const Problem<double>& problem) : bench_(bench), problem_(problem) {
        ones_.fill(1);
        if (is_generated(problem.spec) && problem.spec.starts_with("elasticity:"))
            options_.near_nullspace = problem_near_nullspace(bench.exec, problem.spec);
    }

    /// `ready` gives the solver for one solve.
    void race(const std::string& setting, const std::function<Solver<double>()>& ready) const {
        const Subject subject{"gradient", problem_.spec, setting};
        const auto runner = [&](bool differentiates) {
            return repeat_on(bench_.exec, [=, this] {
                const Solver<double> solver = ready();
                x_.fill(0);
                require(solver.solve(ones_, x_));
                if (differentiates) require(solve_gradient(solver, x_, ones_, of_b_, of_values_));
            });
        };
        Race race(bench_, subject);
        race.add("hornbeam", runner(true));
        race.add("solve-alone", runner(false));
        const std::vector<Score> scores = race.run({.rounds = 3,
                                                    .poison = [this] { Dense<double>(of_values_).fill(1); },
                                                    .check = std::bind_front(&GradientSuite::check, this)});
        if (scores.size() < 2) return;
        Record both = record_of(scores[0]);
        both.fields.emplace_back("in_solves", scores[0].seconds / scores[1].seconds);
        both.note = fmt::format("{:.2f} solves", scores[0].seconds / scores[1].seconds);
        bench_.report.add(subject, {both, record_of(scores[1])});
    }

    [[nodiscard]] Solver<double> new_solver() const { return make_solver(problem_.on_executor, options_); }

private:
    static void require(const SolveResult& result) {
        if (!result.converged()) throw WrongResult(result.message);
    }

    /// The loss is proportional to b, and inversely so to A.
    [[nodiscard]] double check(const std::string& name) const {
        if (name != "hornbeam") return 0;
        const double loss = ones_.dot(x_);
        const double by_values = -Dense<double>(problem_.on_executor.values()).dot(Dense<double>(of_values_));
        if (!(std::abs(ones_.dot(of_b_) - loss) + std::abs(by_values - loss) < 1e-5 * std::abs(loss)))
            throw WrongResult("the gradients are wrong");
        return 0;
    }

    const Bench& bench_;
    const Problem<double>& problem_;
    Auto options_;
    Dense<double> ones_{bench_.exec, {problem_.on_host.rows(), 1}};
    Dense<double> x_{bench_.exec, ones_.size()};
    Dense<double> of_b_{bench_.exec, ones_.size()};
    Array<double> of_values_{bench_.exec, problem_.on_host.nonzeros()};
};

}  // namespace

void run_gradient(const Bench& bench, const AnyProblem& problem) {
    const GradientSuite suite(bench, real_problem(problem));
    suite.race("new", [&] { return suite.new_solver(); });
    suite.race("kept", [solver = suite.new_solver()] { return solver; });
}

}  // namespace hornbeam::bench
