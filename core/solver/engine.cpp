#include "core/solver/engine.hpp"

#include "core/instantiate.hpp"
#include "core/operator/adapters.hpp"

namespace hornbeam::detail {
namespace {

/// Below so many rows a recorded loop's own test costs as much as a pass, so several passes share one test.
constexpr Index unrolled_rows = 400'000;
constexpr int unrolled_passes = 4;

Precision precision_of(const SolverOptions& options) {
    const auto* refinement = options.get_if<Ir>();
    return refinement == nullptr ? Precision::working : refinement->precision;
}

}  // namespace

template <class T>
Engine<T>::Engine(std::shared_ptr<System<T>> system, const std::shared_ptr<System<T>>& preconditioner_system,
                  const SolverOptions& options)
    : Operator<T>(system->executor(), system->size()),
      system_(std::move(system)),
      rule_(StopRule::defaults<T>().with(options.stop())),
      chooses_row_scaling_(options.stop().scale_rows.has_value()),
      refines_(options.get_if<Ir>() != nullptr),
      preconditioning_(
          build_preconditioner(preconditioner_system, options.preconditioner(), precision_of(options))),
      algorithm_(this->kernels().solver->make_algorithm(options)),
      sums_(this->backend(), Loop::most_columns),
      loop_(this->backend(), system_->product()->ranks()) {
    static_cast<void>(system_->weights());  // part of the set-up's cost, and not of the first solve's
    if (rule_.scale_rows) configure(1, rule_);
}

template <class T>
void Engine<T>::lease(Lease& lease) {
    in_use_.claim(lease);
    system_->product()->lease(lease);
    if (preconditioning_.inverse) preconditioning_.inverse->lease(lease);
}

template <class T>
void Engine<T>::distrust_callbacks() {
    system_->product()->distrust_callbacks();
    if (preconditioning_.inverse) preconditioning_.inverse->distrust_callbacks();
}

template <class T>
bool Engine<T>::parts_can_be_recorded() const {
    return system_->product()->can_be_recorded() &&
           (!preconditioning_.inverse || preconditioning_.inverse->can_be_recorded());
}

template <class T>
bool Engine<T>::can_be_recorded() const {
    return parts_can_be_recorded() && ranks() == nullptr && !algorithm_->needs_host(rule_.max_iterations);
}

template <class T>
void Engine<T>::configure(Index columns, const StopRule& rule) {
    for (Vectors<T>* vectors : {&r_, &d_}) {
        if (vectors->block().size != Size{this->size().rows, columns}) loop_.forget_recording();
        vectors->reserve(this->backend(), {this->size().rows, columns});
    }
    system_->probe(d_.block().columns(0, 1), r_.block().columns(0, 1), sums_.data());
    const int magnitude = system_->magnitude();

    Operator<T>* inverse = preconditioning_.inverse.get();
    const std::optional<const T*> entries = inverse == nullptr ? nullptr : inverse->as_diagonal();
    // Without a preconditioner, a power of two keeps a Krylov method's products in range and changes no
    // digit.
    const Diagonal<T> diagonal{entries.value_or(nullptr), refines_ ? 1 : std::ldexp(Real<T>{1}, -magnitude)};
    round_ = {system_->product().get(), entries ? nullptr : inverse, diagonal, nullptr, {}, {}, &loop_,
              rule.max_iterations};
    magnitude_ = magnitude;
    norm_weights_ = nullptr;
    preconditioning_.inherit_row_scaling(rule.scale_rows);
    if (rule.scale_rows) scale_rows();

    const bool cheap = round_.folded() && round_.matrix->is_stored() && this->size().rows < unrolled_rows;
    loop_.configure(columns, parts_can_be_recorded(), cheap ? unrolled_passes : 1);
    round_.r = r_.block();
    round_.d = d_.block();
    round_.matrix->prepare(columns);
    if (!round_.folded()) round_.preconditioner->prepare(columns);
    algorithm_->reserve(round_);

    const std::tuple now{round_.matrix->revision(), round_.folded() ? 0 : round_.preconditioner->revision(),
                         magnitude, rule.scale_rows};
    if (std::exchange(recorded_for_, now) != now) loop_.forget_recording();
}

/// Most methods then work on W A d = W r. A symmetric one keeps its system, and weighs only the norm.
template <class T>
void Engine<T>::scale_rows() {
    if (system_->stored() == nullptr) {
        throw Unsupported(
            "stop.scale_rows needs each row's largest entry, and this operator stores no matrix");
    }
    const DenseKernels<T>& kernels = *this->kernels().dense;
    const Size size{this->size().rows, 1};
    const auto scaled_diagonal = [&] {
        return Block<T>{scaled_diagonal_.reserve(this->backend(), size.rows), size};
    };
    norm_weights_ = system_->weights();
    if (is_symmetric()) {
        round_.weights = norm_weights_;
        magnitude_ = -magnitude_;
        if (preconditioning_.inverse) return;
        const Block<T> diagonal = scaled_diagonal();
        kernels.fill(diagonal, T{1});
        kernels.weigh_rows(norm_weights_, false, diagonal, diagonal);
        round_.diagonal.entries = diagonal.data;
        return;
    }
    if (!scaled_matrix_)
        scaled_matrix_ = std::make_shared<WeightedRows<T>>(system_->product(), norm_weights_);
    round_.matrix = scaled_matrix_.get();
    round_.diagonal.scale = 1;
    magnitude_ = 0;
    if (!round_.folded()) {
        if (!scaled_preconditioner_) {
            scaled_preconditioner_ =
                std::make_shared<UnweightedInput<T>>(preconditioning_.inverse, norm_weights_);
        }
        round_.preconditioner = scaled_preconditioner_.get();
    } else if (round_.diagonal.entries != nullptr) {
        const Block<T> diagonal = scaled_diagonal();
        kernels.weigh_rows(norm_weights_, true, {round_.diagonal.entries, size}, diagonal);
        round_.diagonal.entries = diagonal.data;
    }
}

template <class T>
void Engine<T>::take_residual(Block<const T> b, Block<const T> x, SquareSum* sums) {
    system_->product()->apply(x, r());
    this->kernels().solver->subtract_from(b, r(), norm_weights_, sums);
    sum_over_ranks(ranks(), sums, b.size.columns);
}

template <class T>
void Engine<T>::run_round(Block<const T> residual) {
    this->kernels().solver->scale_for_round(residual, is_symmetric() ? nullptr : norm_weights_,
                                            loop_.progress(), r());
    algorithm_->run(round_);
}

template <class T>
void Engine<T>::apply(Block<const T> b, Block<T> x) {
    const Index columns = b.size.columns;
    if (columns > Loop::most_columns) {
        for (Index first = 0; first < columns; first += Loop::most_columns) {
            const Index count = std::min(Loop::most_columns, columns - first);
            prepare(count);
            apply(b.columns(first, count), x.columns(first, count));
        }
        return;
    }
    const SolverKernels<T>& kernels = *this->kernels().solver;
    const InnerStop stop{rule_.tolerance, rule_.max_iterations, magnitude_};
    this->kernels().dense->square_sums(b, norm_weights_, sums_.data());
    sum_over_ranks(ranks(), sums_.data(), columns);
    kernels.arm(sums_.data(), stop, true, loop_.progress(), columns);
    loop_.start_unwatched();
    run_round(b);
    kernels.set_correction(d(), loop_.progress(), x);

    while (algorithm_->needs_host(rule_.max_iterations) && !loop_.goes_on() && loop_.any_in(Phase::restart)) {
        take_residual(b, x, sums_.data());
        kernels.arm(sums_.data(), stop, false, loop_.progress(), columns);
        run_round(r());
        kernels.add_correction(d(), loop_.progress(), x);
    }
}

HB_INSTANTIATE_NATIVE(Engine);

}  // namespace hornbeam::detail
