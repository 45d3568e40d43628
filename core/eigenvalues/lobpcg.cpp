// The locally optimal block preconditioned conjugate gradient method (Knyazev, 2001), with an M-orthonormal
// basis [X P W] of Ritz vectors, last steps and preconditioned residuals (Duersch, Shao, Yang and Gu, 2018).

#include "core/eigenvalues/lobpcg.hpp"

#include "core/base/instantiate.hpp"
#include "core/runtime/deadline.hpp"

namespace hornbeam::detail {
namespace {

template <class T>
class Lobpcg {
    using Out = MultiVectorView<T>;

public:
    Lobpcg(const EigenTask<T>& task, Operator<T>& preconditioner)
        : task_(task),
          pencil_(task.pencil),
          preconditioner_(preconditioner),
          block_(std::min(lobpcg_block(task.count()), pencil_.order())),
          basis_(pencil_.allocate(3 * block_)),
          times_k_(pencil_.allocate(3 * block_)),
          times_m_(pencil_.allocate(pencil_.mass() ? 3 * block_ : 0)),
          spare_(pencil_.allocate(3 * block_)) {}

    void run(EigenResult& result) {
        if (!start()) {
            result.status = Status::non_finite;
            return;
        }
        std::optional<Status> failure;
        for (Index step = 0;; ++step, ++result.iterations) {
            if (result.iterations >= task_.max_iterations) failure = Status::max_iterations;
            if (Deadline::has_passed(pencil_.ranks())) failure = Status::time_limit;
            if (step - last_gain_ > patience + step / 4) failure = Status::stagnated;
            // K X and M X are updated, and so drift. The floors also come from a true measurement.
            if (failure || step % 16 == 3 || has_converged()) {
                measure(failure == Status::stagnated);
                if (failure || has_converged()) break;
            }
            note_progress(step);
            if (!iterate()) failure = Status::stagnated;
        }
        result.status = has_converged() ? Status::converged : *failure;
        task_.deliver(verdicts_, basis_.view(), result);
    }

private:
    /// So many iterations, and a quarter of those so far, may pass without a gain.
    static constexpr Index patience = 30;

    [[nodiscard]] Out times_m() const { return (pencil_.mass() ? times_m_ : basis_).view(); }
    [[nodiscard]] Out ritz(Out vectors) const { return vectors.columns(0, block_); }

    [[nodiscard]] bool has_converged() const {
        return std::all_of(verdicts_.begin(), verdicts_.begin() + task_.count(),
                           [](const Eigenvalue& pair) { return pair.converged; });
    }

    /// The preconditioner takes out of random vectors what a penalty row would magnify.
    bool start() {
        pairs_.floors = pairs_.normwise_floors = Eigen::VectorXd::Zero(block_);
        for (int attempt = 0; attempt < 3 && gram_.rows() < block_; ++attempt) {
            const Index missing = block_ - gram_.rows();
            const Out fresh = basis_.view().columns(gram_.rows(), missing);
            const Out noise = attempt == 0 ? spare_.view().columns(0, missing) : fresh;
            pencil_.randomise(noise);
            if (attempt == 0) pencil_.apply(preconditioner_, noise, fresh);
            add_to_basis(missing);
        }
        if (gram_.rows() < block_ || !gram_.allFinite()) return false;
        take_ritz_vectors({});
        return true;
    }

    /// Returns whether the basis has gained anything. The residuals are in `spare_`.
    bool iterate() {
        std::vector<Index> active;
        for (Index j = 0; j < block_; ++j) {
            if (verdicts_[j].converged || pairs_.residuals[j] <= pairs_.floors[j] / 2) continue;
            if (j != std::ssize(active))
                pencil_.dense().copy(spare_.view().columns(j, 1),
                                     spare_.view().columns(std::ssize(active), 1));
            active.push_back(j);
        }
        const Index known = gram_.rows();
        const Index count = std::ssize(active);
        pencil_.apply(preconditioner_, spare_.view().columns(0, count), basis_.view().columns(known, count));
        add_to_basis(count);
        if (gram_.rows() == known || !gram_.allFinite()) return false;
        take_ritz_vectors(active);
        return true;
    }

    void add_to_basis(Index count) {
        const Index known = gram_.rows();
        count = pencil_
                    .extend(basis_.view().columns(0, known + count), count, times_m().columns(known, count),
                            spare_.view())
                    .count;
        const Out fresh_times_k = times_k_.view().columns(known, count);
        pencil_.times_stiffness(basis_.view().columns(known, count), fresh_times_k);
        const Small<T> columns = pencil_.inner(basis_.view().columns(0, known + count), fresh_times_k);
        gram_.conservativeResize(known + count, known + count);
        gram_.bottomRows(count) = columns.adjoint();
        gram_.rightCols(count) = columns;
    }

    /// Rayleigh-Ritz. The steps of the `active` vectors are made orthonormal in the small space.
    void take_ritz_vectors(const std::vector<Index>& active) {
        const auto [values, vectors] = decompose_hermitian(gram_);
        const Index others = gram_.rows() - block_;
        Small<T> steps(others, std::ssize(active));
        for (Index j = 0; j < steps.cols(); ++j) steps.col(j) = vectors.col(active[j]).tail(others);
        const Small<T> turn = orthonormal_columns(
            times<HostValue<T>>(vectors.bottomRightCorner(others, others).adjoint(), steps));
        Small<T> next(gram_.rows(), block_ + turn.cols());
        next << vectors.leftCols(block_), times<HostValue<T>>(vectors.rightCols(others), turn);
        for (MultiVector<T>* side : {&basis_, &times_k_, &times_m_}) {
            if (side->view().size.columns == 0) continue;
            pencil_.combine(side->view(), next, spare_.view());
            std::swap(*side, spare_);
        }
        gram_ = times<HostValue<T>>(next.adjoint(), times(gram_, next));
        pairs_.values = values.head(block_);
        take_ritz_residuals(false);
    }

    void take_ritz_residuals(bool has_stalled) {
        pairs_.residuals = take_residuals<T>(pencil_, pairs_.values, ritz(times_k_.view()), ritz(times_m()),
                                             ritz(spare_.view()));
        verdicts_ = task_.test.judge(pairs_, has_stalled);
    }

    void measure(bool has_stalled) {
        const Out x = ritz(basis_.view());
        pairs_ = measure_pairs<T>(pencil_, x, ritz(times_k_.view()), ritz(times_m()), spare_.view());
        const Small<T> columns = pencil_.inner(basis_.view().columns(0, gram_.rows()), ritz(times_k_.view()));
        gram_.topRows(block_) = columns.adjoint();
        gram_.leftCols(block_) = columns;
        take_ritz_residuals(has_stalled);
    }

    /// Residuals may rise for long while the eigenvalues still fall, so either counts as a gain.
    void note_progress(Index step) {
        double worst = 0;
        for (Index j = 0; j < task_.count(); ++j)
            worst = std::max(worst, verdicts_[j].converged ? 0 : pairs_.residuals[j]);
        const double trace = pairs_.values.head(task_.count()).sum();
        if (worst > 0.9 * least_residual_ && trace > least_trace_ - 16 * pairs_.floors.sum()) return;
        least_residual_ = std::min(least_residual_, worst);
        least_trace_ = std::min(least_trace_, trace);
        last_gain_ = step;
    }

    const EigenTask<T>& task_;
    Pencil<T>& pencil_;
    Operator<T>& preconditioner_;
    Index block_;
    MultiVector<T> basis_;
    MultiVector<T> times_k_;
    MultiVector<T> times_m_;
    MultiVector<T> spare_;
    Small<T> gram_;  ///< K in the basis so far.
    PairFigures pairs_;
    std::vector<Eigenvalue> verdicts_;
    double least_residual_ = largest<double>;
    double least_trace_ = largest<double>;
    Index last_gain_ = 0;
};

}  // namespace

template <class T>
void run_lobpcg(const EigenTask<T>& task, Operator<T>& preconditioner, EigenResult& result) {
    result.method = EigenMethod::lobpcg;
    Lobpcg<T>(task, preconditioner).run(result);
}

#define HB_RUN_LOBPCG(V) \
    template void run_lobpcg(const EigenTask<Native<V>>&, Operator<Native<V>>&, EigenResult&)
HB_FOR_EACH_VALUE(HB_RUN_LOBPCG);

}  // namespace hornbeam::detail
