// Block Lanczos on (K − σM)⁻¹M, whose eigenvalue θ belongs to λ = σ + 1/θ (Grimes, Lewis and Simon, 1994). It
// reorthogonalises in full, and restarts thickly (Wu and Simon, 2000).

#include "core/eigenvalues/lanczos.hpp"

#include <algorithm>
#include <numeric>

#include "core/base/instantiate.hpp"
#include "core/eigenvalues/shifted_factors.hpp"

namespace hornbeam::detail {
namespace {

/// The eigenvalues that lie within `radius` of `centre` are as many as a solve has `found` there.
struct Claim {
    double centre;
    double radius;
    Index found = 0;
    /// Whether the pairs outside have one eigenvalue, so that any others with it would do as well.
    bool is_rest_equal = false;
};

/// It leaves out the farthest cluster, of which a solve may have been asked for only a part.
Claim claim_of(const PairFigures& pairs, double centre) {
    const Eigen::ArrayXd distances = (pairs.values.array() - centre).abs();
    const double margin = 1e-6 * distances.maxCoeff() + (4 * pairs.residuals + 64 * pairs.floors).maxCoeff();
    Claim claim{centre, distances.maxCoeff() - margin};
    while (margin > 0 && ((distances - claim.radius).abs() < margin / 2).any()) claim.radius -= margin;
    claim.found = (distances < claim.radius).count();
    claim.is_rest_equal = (distances < claim.radius || distances >= (1 - 1e-6) * distances.maxCoeff()).all();
    return claim;
}

template <class T>
class Lanczos {
    using Out = MultiVectorView<T>;

public:
    /// An eigenvalue comes out with at most `block` of its vectors.
    Lanczos(const EigenTask<T>& task, ShiftedFactors<T>& factors, Index block)
        : task_(task),
          pencil_(task.pencil),
          factors_(factors),
          block_(block),
          capacity_(std::min(task.count() + std::max({task.count(), 12 * most_batch_columns, 6 * block}),
                             pencil_.order())),
          basis_(pencil_.allocate(capacity_ + 2 * block_)),
          times_m_(pencil_.allocate(block_)),
          images_(pencil_.allocate(block_)),
          spare_(pencil_.allocate(std::max(5 * task.count(), (capacity_ + task.count()) / 2) + block_)),
          aim_(std::max<double>(task.test.tolerance / 4, epsilon<T>)) {}

    /// Returns the figures of the pairs that it has delivered.
    PairFigures run(EigenResult& result) {
        std::optional<Status> status;
        for (; !status; ++result.iterations) {
            if (pending_ == 0) add_random_block();
            if (pending_ == 0 && known() < task_.count())
                throw InvalidInput("M is not positive definite, or its rows differ too much in scale");
            const bool is_exhausted = pending_ == 0;
            if (!is_exhausted) step();
            if (!projected_.allFinite()) {
                status = Status::non_finite;
                break;
            }
            if (result.iterations + 1 >= task_.max_iterations) status = Status::max_iterations;
            if (Deadline::has_passed({})) status = Status::time_limit;
            if (known() < task_.count()) continue;
            find_ritz_pairs();
            const bool is_ready = is_exhausted || seems_converged();
            if (!status && (is_ready || known() >= task_.count() + 2 * block_) &&
                move_shift_away(std::min(1e-2, 10 * epsilon<T> / task_.test.tolerance)))
                continue;
            if (status || is_ready) status = conclude(status, is_exhausted, result);
            if (!status && known() + pending_ > capacity_) restart((capacity_ + task_.count()) / 2);
        }
        result.status = *status;
        return pairs_;
    }

private:
    static constexpr int most_moves = 4;

    [[nodiscard]] Index known() const { return projected_.rows(); }
    [[nodiscard]] double value_of(Index pair) const { return factors_.shift() + 1 / thetas_[pair]; }

    /// The operator first takes out of the noise what a penalty row would magnify.
    void add_random_block() {
        const Index count = std::min(block_, pencil_.order() - known());
        pencil_.randomise(times_m_.view().columns(0, count));
        pencil_.apply(factors_.inverse(), times_m_.view().columns(0, count),
                      basis_.view().columns(known(), count));
        pending_ = extend(count).count;
    }

    typename Pencil<T>::Extension extend(Index count) {
        return pencil_.extend(basis_.view().columns(0, known() + count), count, times_m_.view(),
                              spare_.view());
    }

    /// Takes the pending block into the projection, and makes the next one from its images.
    void step() {
        const Index count = pending_;
        const Out images = images_.view().columns(0, count);
        pencil_.apply(factors_.inverse(), times_m_.view().columns(0, count), images);
        projected_.conservativeResizeLike(Small<T>::Zero(known() + count, known() + count));
        pencil_.dense().copy(images, basis_.view().columns(known(), count));
        const auto [next, projection] = extend(count);
        projected_.rightCols(count) = projection;
        pending_ = next;
        remainder_ = pencil_.inner(times_m_.view().columns(0, pending_), images);
    }

    /// In the order in which they are wanted.
    void find_ritz_pairs() {
        const auto [thetas, vectors] = decompose_hermitian(projected_);
        thetas_ = thetas;
        std::vector<Index> order(known());
        std::iota(order.begin(), order.end(), 0);
        std::ranges::stable_sort(order, {}, [&](Index k) {
            return task_.near ? std::abs(value_of(k) - *task_.near) : -thetas_[k];
        });
        thetas_ = thetas(order);
        ritz_ = vectors(Eigen::all, order);
    }

    /// The parts of the wanted vectors' images that lie along the pending block, divided by θ.
    [[nodiscard]] Small<T> errors() const {
        const Small<T> last_rows = ritz_.bottomLeftCorner(remainder_.cols(), task_.count());
        return times(remainder_, last_rows) * thetas_.head(task_.count()).cwiseInverse().asDiagonal();
    }

    [[nodiscard]] bool seems_converged() const {
        return pending_ == 0 || errors().colwise().norm().maxCoeff() <= aim_;
    }

    /// A θ that dwarfs the others buries them in its rounding. If the least is under this share of it, the
    /// method starts again from another shift.
    bool move_shift_away(double share) {
        const Eigen::VectorXd sizes = thetas_.head(task_.count()).cwiseAbs();
        Index nearest = 0;
        if (moves_ == most_moves || sizes.minCoeff() >= share * sizes.maxCoeff(&nearest)) return false;
        ++moves_;
        const double farthest = 1 / std::max(sizes.minCoeff(), epsilon<T> * sizes[nearest]);
        factors_.move_near(value_of(nearest) - std::sqrt(share) * farthest);
        projected_.resize(0, 0);
        pending_ = 0;
        return true;
    }

    void restart(Index kept) {
        pencil_.combine(basis_.view(), ritz_.leftCols(kept), spare_.view());
        pencil_.dense().copy(basis_.view().columns(known(), pending_), spare_.view().columns(kept, pending_));
        pencil_.dense().copy(spare_.view().columns(0, kept + pending_),
                             basis_.view().columns(0, kept + pending_));
        projected_ = thetas_.head(kept).template cast<HostValue<T>>().asDiagonal();
    }

    /// The vectors are the images of the Ritz vectors, which cost nothing and have smaller residuals.
    PairFigures extract(Out x) {
        const Index count = task_.count();
        Small<T> coefficients = Small<T>::Zero(known() + pending_, count);
        coefficients.topRows(known()) = ritz_.leftCols(count);
        if (pending_ > 0 && errors().colwise().norm().maxCoeff() < std::sqrt(epsilon<T>))
            coefficients.bottomRows(pending_) = errors();
        pencil_.combine(basis_.view(), coefficients, x);
        const Out spare = spare_.view();
        return measure_pairs<T>(pencil_, x, spare.columns(count, count), spare.columns(2 * count, count),
                                spare.columns(3 * count, 2 * count));
    }

    /// Returns how the solve ends, or nothing if it goes on.
    std::optional<Status> conclude(std::optional<Status> failure, bool is_exhausted, EigenResult& result) {
        const Out x = spare_.view().columns(0, task_.count());
        pairs_ = extract(x);
        pairs_.others = thetas_.array().inverse() + factors_.shift();
        const bool has_stalled = is_exhausted || aim_ <= epsilon<T>;
        task_.deliver(task_.test.judge(pairs_, has_stalled), x, result);
        if (std::ranges::all_of(result.eigenvalues, &Eigenvalue::converged)) return Status::converged;
        if (failure) return failure;
        if (has_stalled) return move_shift_away(1e-2) ? std::nullopt : std::optional(Status::stagnated);
        aim_ = std::max<double>(aim_ / 100, epsilon<T>);
        return {};
    }

    const EigenTask<T>& task_;
    Pencil<T>& pencil_;
    ShiftedFactors<T>& factors_;
    Index block_;
    Index capacity_;
    /// The known vectors, and then the pending ones, whose images have not been taken yet.
    MultiVector<T> basis_;
    MultiVector<T> times_m_;  ///< Of the pending ones.
    MultiVector<T> images_;
    MultiVector<T> spare_;
    Index pending_ = 0;
    Small<T> projected_;  ///< The upper triangle of the operator in the known vectors.
    Small<T> remainder_;  ///< The last images' coefficients along the pending block.
    Eigen::VectorXd thetas_;
    Small<T> ritz_;
    double aim_;  ///< For errors().
    int moves_ = 0;
    PairFigures pairs_;
};

/// How many eigenvalues the claim's interval really has, if the inertia tells. It replaces the factors.
template <class T>
std::optional<Index> count_inside(const Claim& claim, bool has_lower_end, ShiftedFactors<T>& factors) {
    if (claim.radius <= 0) return {};
    const auto above = factors.factor_and_count_below(claim.centre + claim.radius);
    const auto below = has_lower_end ? factors.factor_and_count_below(claim.centre - claim.radius) : 0;
    return above && below ? std::optional(*above - *below) : std::nullopt;
}

}  // namespace

/// Where an eigenvalue may have more vectors than a block holds, it starts again with a larger one.
template <class T>
void run_lanczos(const EigenTask<T>& task, EigenResult& result) {
    result.method = EigenMethod::lanczos;
    ShiftedFactors<T> factors(task.pencil);
    task.near ? factors.move_near(*task.near) : factors.move_below_spectrum();
    for (Index block = std::min(most_batch_columns, task.pencil.order());;) {
        const PairFigures pairs = Lanczos<T>(task, factors, block).run(result);
        if (!result.converged()) return;
        const double shift = factors.shift();
        const Claim claim = claim_of(pairs, task.near.value_or(shift));
        const std::optional<Index> inside = count_inside(claim, task.near.has_value(), factors);
        const bool are_at_centre = (pairs.values.array() - claim.centre).abs().maxCoeff() <=
                                   task.test.tolerance * std::abs(claim.centre);
        result.is_confirmed = inside == claim.found || are_at_centre || task.count() == task.pencil.order();
        const Index missed = result.is_confirmed ? 0 : inside.value_or(0) - claim.found;
        const bool may_hide_more = task.count() - claim.found >= block && !claim.is_rest_equal;
        if (missed <= 0 && (block >= task.count() || !may_hide_more)) return;
        result.is_confirmed = false;
        if (block >= task.count() || result.iterations >= task.max_iterations) {
            result.status = Status::stagnated;
            result.message = "eigenvalues were missed, or may have been; try another count";
            return;
        }
        block = missed > 0 ? std::min(std::max(block + missed, 2 * block), task.count()) : task.count();
        factors.move_near(shift);
    }
}

#define HB_RUN_LANCZOS(V) template void run_lanczos(const EigenTask<Native<V>>&, EigenResult&)
HB_FOR_EACH_VALUE(HB_RUN_LANCZOS);

}  // namespace hornbeam::detail
