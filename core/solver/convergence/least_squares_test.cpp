#include "core/solver/convergence/least_squares_test.hpp"

#include "core/base/instantiate.hpp"
#include "core/matrix/dense/norm.hpp"
#include "core/runtime/deadline.hpp"
#include "core/solver/least_squares/damped_system.hpp"
#include "core/solver/least_squares/nullspace_filter.hpp"

namespace hornbeam::detail {
namespace {

/// By so much may a gradient miss the tolerance, where it is compared with its own column's misfit.
constexpr double misfit_slack = 32;

}  // namespace

/// Solves for a random x. Only its part in the nullspace cannot be found again.
template <class T>
bool LeastSquaresTest<T>::has_independent_columns(const StopRule& rule) {
    const DenseKernels<T>& dense = inner_.dense();
    const auto& damped = inner_.operators().damped;
    MultiVector<T> lost;
    MultiVector<T> found;
    for (MultiVector<T>* vectors : {&lost, &found}) vectors->reserve(inner_.backend(), {unknowns(), 1});
    const Buffer<SquareSum> sum(inner_.backend(), 1);
    selected_.reserve(inner_.backend(), {inner_.system().size().rows, 1});
    inner_.configure(1, rule, matrix_columns_.inverses());
    dense.fill_with_noise(lost.view(), inner_.ranks().seed(0), -inner_.norm_unit() / 2);
    dense.weigh_rows(matrix_columns_.inverses(), false, lost.view(), lost.view());
    const double small = std::ldexp(std::pow(epsilon<T>, 0.25), -inner_.norm_unit() / 2);
    for (const double tolerance : {std::sqrt(double{epsilon<T>}), 0.0, 0.0}) {
        inner_.ranks().steadily([&] {
            inner_.system().product()->apply(lost.view(), selected_.view());
            // Weak damping makes the columns independent, but could not correct what scaled ones lead to.
            if (damped && damped->is_weak()) dense.fill(damped->added_rows(selected_.view()), T{0});
            inner_.approximate(selected_.view(), found.view(), tolerance, rule.max_iterations);
        });
        dense.update(T{-1}, found.view(), T{1}, lost.view());
        dense.square_sums(lost.view(), matrix_columns_.norms(), sum.data());
        inner_.ranks().sum(sum.data(), 1);
        if (norm_of(sum.read(0)) <= small) return true;
        if (inner_.loop().poll() || !inner_.loop().any_in(Phase::reached)) break;
    }
    return false;
}

// Among several solutions, scaled columns would lead to another than the one of least norm.
template <class T>
const Real<T>* LeastSquaresTest<T>::column_weights(const StopRule& rule) {
    System<T>& system = inner_.system();
    const Ranks ranks = system.ranks();
    const bool is_preconditioned = inner_.gradient_noise() != nullptr;
    inner_.operators().follow_values();
    if (ranks.any(measured_for_ != system.state())) {
        measured_for_.reset();
        inner_.configure(1, rule);
        matrix_columns_.measure(inner_.norm_unit());
        scales_columns_ = false;
        tried_iterations_ = 0;
        measured_for_ = system.state();
    }
    if (!is_preconditioned && matrix_columns_.lie_far_apart() && !scales_columns_ &&
        tried_iterations_ < rule.max_iterations && ranks.total(system.size().rows - unknowns()) >= 0) {
        scales_columns_ = has_independent_columns(rule);
        if (!Deadline::has_passed(ranks)) tried_iterations_ = rule.max_iterations;
    }
    return scales_columns_ ? matrix_columns_.inverses() : nullptr;
}

template <class T>
const Real<T>* LeastSquaresTest<T>::gather(Buffer<R>& into) {
    R* sums = into.reserve(inner_.backend(), unknowns());
    matrix_columns_.transposed().apply(selected_.view().data, nullptr, sums, nullptr, -inner_.norm_unit());
    return sums;
}

template <class T>
void LeastSquaresTest<T>::gather_misfits(double fitted) {
    Backend& backend = inner_.backend();
    const ConvergenceKernels<T>& kernels = ConvergenceKernels<T>::of(inner_.backend());
    for (Buffer<R>* sums : {&misfits_, &total_misfits_}) {
        R* first = sums->reserve(backend, std::max<Index>(unknowns(), 1));
        backend.zero(first, sums->bytes());
    }
    for (const RowGroup& group : rows_.groups()) {
        kernels.select_misfits(rows_.rows(), group, fitted, selected_.view().data);
        // The damping may be too weak to show in the gradient, and yet x may not depend on it.
        if (const auto& damped = inner_.operators().damped)
            inner_.dense().fill(damped->added_rows(selected_.view()), T{0});
        kernels.merge_misfits(gather(sizes_), unknowns(), misfits_.data(), total_misfits_.data());
    }
}

template <class T>
double LeastSquaresTest<T>::norm(const T* x) const {
    return norm_over<T>(inner_.ranks(), {x, {unknowns(), 1}});
}

/// An error in the nullspace of the undamped matrix shows in the gradient only times damping². Plain LSMR
/// makes no such error from a zero guess.
template <class T>
double LeastSquaresTest<T>::most_damped_gradient(const T* x, bool has_guess, double tolerance) const {
    const auto& damped = inner_.operators().damped;
    if (!damped || !(has_guess || scales_columns_ || inner_.gradient_noise() != nullptr))
        return largest<double>;
    const double mean_entry = norm(x) / std::sqrt(static_cast<double>(inner_.ranks().total(unknowns()) + 1));
    return misfit_slack * tolerance * std::ldexp(damped->damping(), -inner_.norm_unit()) * damped->damping() *
           mean_entry;
}

template <class T>
void LeastSquaresTest<T>::note_corrections(std::span<const Progress> round) {
    const auto& filter = inner_.operators().filter;
    for (Index j = 0; filter && j < std::ssize(round); ++j)
        columns_[j].correction =
            std::ldexp(filter->scaled_norm(inner_.d().columns(j, 1)), -round[j].exponent);
}

/// Exact factors weigh every row rightly, so their correction shows an error that the gradient may hide.
template <class T>
bool LeastSquaresTest<T>::factors_vouch_for(const T* x, Index column, double tolerance) const {
    const auto& filter = inner_.operators().filter;
    return filter && columns_[column].correction <=
                         misfit_slack * tolerance * filter->scaled_norm({x, {unknowns(), 1}});
}

template <class T>
Assessment LeastSquaresTest<T>::assess(const Iterate<T>& iterate, Index column, const StopRule& rule,
                                       bool is_guess, int reached_rounds) {
    Column& own = columns_[column];
    Assessment all = rows_.assess(iterate, {.tolerance = rule.tolerance, .rhs_norm = 1});
    own.residual = all.residual;
    if (is_guess) {
        own.first_residual = all.residual;
        own.has_guess = inner_.operators().damped && norm(iterate.x) > 0;
    }

    // A preconditioner can blow x up along a null vector, until rounding excuses any residual.
    const bool is_blown_up = inner_.gradient_noise() != nullptr &&
                             all.floor > std::pow(epsilon<T>, 0.25) * std::max(all.load, own.first_residual);
    if (is_blown_up) reached_rounds = 0;

    StopRule relative = rule;
    relative.absolute_tolerance = 0;
    double small = relative.threshold(all.load, own.first_residual, own.first_residual);
    if (!rule.is_strict && reached_rounds > 0) small = std::max(small, all.floor);
    // With a zero b and a zero solution, every row's size is all error.
    const double rows_excess = all.load == 0 ? 0 : all.excess;
    const double residual_excess = std::max(all.residual == 0 ? 0 : all.residual / small, rows_excess);

    // Rounding in r makes a gradient that can hide the true one. The recurrence sees through it, but only
    // from a residual that is near its end already.
    const bool excuses_rounding = reached_rounds >= 2 && rule.tolerance >= epsilon<T>;
    selected_.reserve(inner_.backend(), {rows_.rows().rows, 1});
    if (inner_.gradient_noise() != nullptr) noise_.reserve(inner_.backend(), inner_.d().size);
    const bool tests_misfits =
        !all.rows_are_alike && !(excuses_rounding && factors_vouch_for(iterate.x, column, rule.tolerance));
    if (tests_misfits) gather_misfits(std::max(1e-2 * rule.tolerance, stalled_floors * epsilon<T>));
    ConvergenceKernels<T>::of(inner_.backend())
        .widen(rows_.rows().sizes, rows_.rows().rows, selected_.view().data);
    const auto& filter = inner_.operators().filter;
    const bool is_filtered = !is_guess && filter && filter->may_have_nullspace();
    const LeastSquaresData<T> data{
        .unknowns = unknowns(),
        .gradient = inner_.gradient().column(column),
        .column_norms = matrix_columns_.norms(),
        .sizes = gather(sizes_),
        .misfits = tests_misfits ? misfits_.data() : nullptr,
        .total_misfits = total_misfits_.data(),
        .per_norm = rule.tolerance * all.residual,
        .per_misfit = misfit_slack * rule.tolerance,
        .per_size = excuses_rounding ? epsilon<T> : 0,
        .most_noise = std::pow(epsilon<T>, -0.25),
        .most_gradient =
            is_filtered ? largest<double> : most_damped_gradient(iterate.x, own.has_guess, rule.tolerance)};
    Pair<double> worst = ConvergenceKernels<T>::of(inner_.backend()).worst_gradient(data);
    for (double& ratio : worst.terms) ratio = inner_.ranks().largest_of(ratio);

    // A small residual says little about x if the matrix is ill-conditioned, and with factors a step more
    // gains many digits.
    const double further = filter && !rule.is_strict ? std::sqrt(rule.tolerance) / 16 : 1;
    const bool is_scaled = scales_columns_ || inner_.gradient_noise() != nullptr;
    own.target = {.gradient = rule.absolute_tolerance,
                  .residual = further * (rows_excess > 1 ? all.residual / (4 * residual_excess) : small / 2),
                  .cosine = rule.tolerance * (is_scaled ? 1 : matrix_columns_.least()),
                  .reduction = is_guess ? 1 : std::clamp(1 / (4 * worst[0]), double{epsilon<T>}, 0.25)};
    all.floor = epsilon<T> * rows_.norm_of_sizes(data.sizes, unknowns());
    // Nor does a small residual show such an error, and only the filter of exact factors rules it out.
    const bool residual_suffices = data.most_gradient == largest<double> || filter;
    all.excess = residual_suffices ? std::min(residual_excess, worst[1]) : worst[1];
    all.loose_excess = excuses_rounding ? all.excess / stalled_floors : all.excess;
    return all;
}

template <class T>
void LeastSquaresTest<T>::aim(Progress& progress, Index column) const {
    if (!progress.running()) return;
    // The method works on r, so it is r that must be near 1.
    const Column& own = columns_[column];
    const int shift = round_exponent(own.residual, 0) - progress.exponent;
    progress.exponent += shift;
    for (double* norm : {&progress.norm, &progress.target, &progress.ceiling})
        *norm = std::ldexp(*norm, shift);
    progress.fit = own.target;
    for (double* norm : {&progress.fit.gradient, &progress.fit.residual})
        *norm = std::ldexp(*norm, progress.exponent);
}

/// Applies the preconditioner to random errors of the size ε |A|ᴴ|r|. The correction's vectors are free.
template <class T>
void LeastSquaresTest<T>::measure_noise(std::span<const Progress> round) {
    const ConvergenceKernels<T>& kernels = ConvergenceKernels<T>::of(inner_.backend());
    const MultiVectorView<T> errors = inner_.d();
    R* sizes = sizes_.data();
    for (Index j = 0; j < std::ssize(round); ++j) {
        matrix_columns_.transposed().apply(inner_.r().column(j), nullptr, sizes, nullptr, round[j].exponent);
        kernels.widen(sizes, unknowns(), errors.column(j));
        kernels.randomise(errors.column(j), epsilon<T>, inner_.ranks().seed(0), errors.columns(j, 1));
    }
    inner_.prepare_products();
    inner_.precondition(errors, noise_.view());
    inner_.dense().dots(errors, noise_.view(), inner_.gradient_noise());
    inner_.ranks().sum(inner_.gradient_noise(), errors.size.columns);
}

template <class T>
void LeastSquaresTest<T>::aim(std::span<Progress> round) {
    for (Index j = 0; j < std::ssize(round); ++j) aim(round[j], j);
    ProductDots<T>* noise = inner_.gradient_noise();
    if (noise == nullptr) return;
    const auto& filter = inner_.operators().filter;
    if (!filter || filter->may_have_nullspace()) return measure_noise(round);
    inner_.backend().zero(noise, most_batch_columns * Index{sizeof(*noise)});
}

HB_INSTANTIATE_NATIVE(LeastSquaresTest);

}  // namespace hornbeam::detail
