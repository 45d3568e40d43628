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
};

/// It leaves out the farthest cluster, of which a solve may have been asked for only a part.
Claim claim_of(const PairFigures& pairs, double centre) {
    const Eigen::ArrayXd distances = (pairs.values.array() - centre).abs();
    const double margin = 1e-6 * distances.maxCoeff() + (4 * pairs.residuals + 64 * pairs.floors).maxCoeff();
    Claim claim{centre, distances.maxCoeff() - margin};
    while (margin > 0 && ((distances - claim.radius).abs() < margin / 2).any()) claim.radius -= margin;
    claim.found = (distances < claim.radius).count();
    return claim;
}

template <class T>
class Lanczos {
    using Out = MultiVectorView<T>;

public:
    explicit Lanczos(const EigenTask<T>& task)
        : task_(task),
          pencil_(task.pencil),
          factors_(pencil_),
          block_(std::min(most_batch_columns, pencil_.order())),
          capacity_(std::min(task.count() + std::max(task.count(), 12 * block_), pencil_.order())),
          basis_(pencil_.allocate(capacity_ + 2 * block_)),
          times_m_(pencil_.allocate(block_)),
          images_(pencil_.allocate(block_)),
          spare_(pencil_.allocate(std::max(5 * task.count(), (capacity_ + task.count()) / 2) + block_)),
          aim_(std::max<double>(task.test.tolerance / 4, epsilon<T>)) {}

    void run(EigenResult& result) {
        task_.near ? factors_.move_near(*task_.near) : factors_.move_below_spectrum();
        std::optional<Status> status;
        for (; !status; ++result.iterations) {
            if (pending_ == 0) add_random_block();
            if (pending_ == 0 && known() < task_.count())
                throw InvalidInput("M is not positive definite, or its rows differ too much in scale");
            const bool is_exhausted = pending_ == 0;
            if (!is_exhausted) step();
            if (!projected_.allFinite()) return static_cast<void>(result.status = Status::non_finite);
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
    }

private:
    static constexpr int most_moves = 4;
    /// A fresh block brings out a missed eigenvalue within so many steps, if there is one.
    static constexpr Index most_search_steps = 50;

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
        return remainder_ * last_rows * thetas_.head(task_.count()).cwiseInverse().asDiagonal();
    }

    bool seems_converged() {
        if (missed_ && ++search_steps_ < most_search_steps) {
            const auto values = thetas_.array().inverse() + factors_.shift();
            if (((values - missed_->centre).abs() < missed_->radius).count() <= missed_->found) return false;
        }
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
        missed_.reset();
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
        const PairFigures pairs = extract(x);
        const bool has_stalled = is_exhausted || aim_ <= epsilon<T>;
        task_.deliver(task_.test.judge(pairs, has_stalled), x, result);
        if (std::ranges::all_of(result.eigenvalues, &Eigenvalue::converged))
            return confirm(pairs, failure, result);
        if (failure) return failure;
        if (has_stalled) return move_shift_away(1e-2) ? std::nullopt : std::optional(Status::stagnated);
        aim_ = std::max<double>(aim_ / 100, epsilon<T>);
        return {};
    }

    std::optional<Status> confirm(const PairFigures& pairs, std::optional<Status> failure,
                                  EigenResult& result) {
        const double shift = factors_.shift();
        const Claim claim = claim_of(pairs, task_.near.value_or(shift));
        std::optional<Index> inside = claim.found;
        if (claim.radius > 0 && known() < pencil_.order()) {
            const auto above = factors_.count_below(claim.centre + claim.radius);
            const auto below = task_.near ? factors_.count_below(claim.centre - claim.radius) : 0;
            inside = above && below ? std::optional(*above - *below) : std::nullopt;
        }
        result.is_confirmed = inside == claim.found;
        if (inside <= claim.found) return Status::converged;
        if (failure || (missed_ && search_steps_ >= most_search_steps)) {
            result.message = "the inertia shows eigenvalues that were missed; try another count";
            return failure.value_or(Status::stagnated);
        }
        // An eigenvalue may have more vectors than a block holds.
        factors_.move_near(shift);
        pending_ = 0;
        restart(task_.count());
        missed_ = claim;
        search_steps_ = 0;
        return {};
    }

    const EigenTask<T>& task_;
    Pencil<T>& pencil_;
    ShiftedFactors<T> factors_;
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
    std::optional<Claim> missed_;  ///< The last one that the inertia has refuted.
    Index search_steps_ = 0;
};

}  // namespace

template <class T>
void run_lanczos(const EigenTask<T>& task, EigenResult& result) {
    result.method = EigenMethod::lanczos;
    Lanczos<T>(task).run(result);
}

#define HB_RUN_LANCZOS(V) template void run_lanczos(const EigenTask<Native<V>>&, EigenResult&)
HB_FOR_EACH_VALUE(HB_RUN_LANCZOS);

}  // namespace hornbeam::detail
