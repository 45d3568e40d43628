#include "core/solver/driver.hpp"

#include <algorithm>

#include "core/instantiate.hpp"

namespace hornbeam::detail {

template <class T>
std::vector<ColumnResult> Driver<T>::solve(Block<const T> b, Block<T> x, const Request& request) {
    std::vector<ColumnResult> results;
    for (Index first = 0; first < b.size.columns; first += Loop::most_columns) {
        const Index count = std::min(Loop::most_columns, b.size.columns - first);
        for (const Judge& judge :
             solve_batch(b.columns(first, count), x.columns(first, count), first, request)) {
            results.push_back(judge.result());
        }
    }
    return results;
}

template <class T>
std::vector<Judge> Driver<T>::solve_batch(Block<const T> b, Block<T> x, Index first_column,
                                          const Request& request) {
    const StopRule& rule = request.rule;
    engine_.configure(b.size.columns, rule);
    take_first_residual(b, x);

    std::vector<Judge> judges;
    const auto tell = [&](Index column, Index number, double residual) {
        const Iteration iteration{first_column + column, number, residual, judges[column].relative(residual),
                                  request.clock.seconds()};
        if (request.on_iteration) request.on_iteration(iteration);
        return number > 0 && rule.criterion && rule.criterion(iteration);
    };
    Watch watch{
        .decides = static_cast<bool>(rule.criterion), .clock = request.clock, .time_limit = rule.time_limit};
    if (request.on_iteration || rule.criterion) watch.on_iteration = tell;
    for (Index j = 0; j < b.size.columns; ++j) {
        judges.emplace_back(rule, epsilon<T>, norm(right_hand_sides, j), norm(residuals, j));
        tell(j, 0, norm(residuals, j));
    }

    while (!std::ranges::all_of(judges, &Judge::done)) {
        if (rule.time_limit && on_any_rank(engine_.ranks(), request.clock.seconds() >= *rule.time_limit)) {
            for (Judge& judge : judges) judge.end(Status::time_limit);
        } else {
            run_round(b, x, judges, watch);
        }
    }
    explain(b, x, judges);
    return judges;
}

template <class T>
void Driver<T>::take_sums(Block<const T> vectors, const Real<T>* weights, Slot which) {
    engine_.kernels().dense->square_sums(vectors, weights, slot(which));
    sum_over_ranks(engine_.ranks(), slot(which), vectors.size.columns);
}

template <class T>
void Driver<T>::take_first_residual(Block<const T> b, Block<T> x) {
    take_sums(b, engine_.norm_weights(), right_hand_sides);
    engine_.take_residual(b, x, slot(residuals));
    sums_.download(seen_);
    // No iteration reaches a tolerance that is relative to zero, but the solution is known.
    bool cleared = false;
    for (Index j = 0; j < b.size.columns; ++j) {
        if (norm(right_hand_sides, j) != 0 || norm(residuals, j) == 0) continue;
        engine_.kernels().dense->fill(x.columns(j, 1), T{0});
        cleared = true;
    }
    if (!cleared) return;
    engine_.take_residual(b, x, slot(residuals));
    sums_.download(seen_);
}

template <class T>
void Driver<T>::run_round(Block<const T> b, Block<T> x, std::vector<Judge>& judges, const Watch& watch) {
    const SolverKernels<T>& kernels = *engine_.kernels().solver;
    Loop& loop = engine_.loop();
    std::vector<Progress> start(judges.size());
    std::ranges::transform(judges, start.begin(),
                           [&](const Judge& judge) { return judge.next_round(engine_.magnitude()); });
    loop.start(start, watch);
    engine_.run_round(engine_.r());

    kernels.form_trial(x, loop.progress(), engine_.d(), slot(overflows));
    sum_over_ranks(engine_.ranks(), slot(overflows), b.size.columns);
    engine_.take_residual(b, engine_.d(), slot(residuals));
    sums_.download(seen_);
    for (Index j = 0; j < b.size.columns; ++j) {
        const Trial trial{norm(residuals, j), seen(overflows, j)[0] == 0, engine_.minimises_residual()};
        if (judges[j].accepts(loop.seen()[j], trial))
            engine_.kernels().dense->copy(engine_.d().columns(j, 1), x.columns(j, 1));
    }
}

template <class T>
void Driver<T>::explain(Block<const T> b, Block<const T> x, std::vector<Judge>& judges) {
    const auto any_is = [&](Status status) {
        return std::ranges::any_of(judges,
                                   [=](const Judge& judge) { return judge.result().status == status; });
    };
    const Real<T>* weights = engine_.system().weights();
    if (any_is(Status::converged) && weights != nullptr && engine_.norm_weights() == nullptr) {
        take_sums(engine_.r(), weights, residuals);
        take_sums(b, weights, right_hand_sides);
        sums_.download(seen_);
        for (Index j = 0; j < b.size.columns; ++j)
            judges[j].check_scaled(norm(residuals, j), norm(right_hand_sides, j));
    }
    if (any_is(Status::non_finite)) {
        take_sums(x, nullptr, residuals);
        sums_.download(seen_);
    }
    for (Index j = 0; j < b.size.columns; ++j) {
        const Status status = judges[j].result().status;
        if (status == Status::non_finite) {
            judges[j].explain({.guess_not_finite = !is_finite(norm(residuals, j))});
        } else if (status != Status::converged) {
            const bool suspect =
                status != Status::stopped && status != Status::time_limit && engine_.is_symmetric();
            judges[j].explain({.not_symmetric = suspect && !matrix_is_symmetric()});
        }
    }
}

/// Compares vᴴ A u with the conjugate of uᴴ A v for two random vectors, which also serves for a callback.
template <class T>
bool Driver<T>::matrix_is_symmetric() {
    System<T>& system = engine_.system();
    if (system.stored() != nullptr && symmetry_ && symmetry_->first == system.version())
        return symmetry_->second;
    const DenseKernels<T>& kernels = *engine_.kernels().dense;
    // The overflow counts are spent, and their place holds two results of any type.
    static_assert(2 * sizeof(ProductDots<T>) <= Loop::most_columns * sizeof(SquareSum));
    auto* results = reinterpret_cast<ProductDots<T>*>(slot(overflows));
    const Block<T> noise = engine_.d();
    for (const Index seed : {0, 1}) {
        kernels.fill_with_noise(noise, seed, -system.magnitude());
        system.product()->apply(noise, engine_.r());
        kernels.fill_with_noise(noise, 1 - seed, 0);
        kernels.dots(noise.columns(0, 1), engine_.r().columns(0, 1), results + seed);
    }
    sum_over_ranks(engine_.ranks(), results, 2);
    std::array<ProductDots<T>, 2> dots{};
    engine_.backend().download(dots.data(), results, sizeof(dots));
    const bool differ = squared(dots[0][0] - conj(dots[1][0])) > epsilon<T> * real(dots[0][1] + dots[1][1]);
    symmetry_ = {system.version(), !differ};
    return !differ;
}

HB_INSTANTIATE_NATIVE(Driver);

}  // namespace hornbeam::detail
