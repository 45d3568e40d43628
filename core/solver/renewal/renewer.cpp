#include "core/solver/renewal/renewer.hpp"

#include "core/base/instantiate.hpp"
#include "core/matrix/dense/norm.hpp"
#include "core/runtime/sections.hpp"
#include "core/solver/auto/cost_model.hpp"

namespace hornbeam::detail {
namespace {

/// How often one iteration applies the preconditioner.
double applications_in(const SolverOptions& options) {
    if (const auto* method = options.get_if<BicgstabL>()) return 2 * static_cast<double>(method->degree);
    if (const auto* method = options.get_if<Idr>()) return static_cast<double>(method->shadow_vectors + 1);
    const bool takes_two = options.get_if<Bicgstab>() != nullptr || options.get_if<Cgs>() != nullptr ||
                           options.get_if<Bicg>() != nullptr;
    return takes_two ? 2 : 1;
}

template <class T>
std::vector<RenewalCost> costs_of(NestedSolver<T>& method, const SolverOptions& options) {
    const BuiltPointer<T>& built = method.inner().operators().built;
    if (!built) return {};
    std::vector<RenewalCost> costs = built->renewal_costs();
    for (RenewalCost& cost : costs) cost.iterations /= applications_in(options);
    return costs;
}

Renewal usual_grade_of(const SolverOptions& options) {
    const auto* amg = options.preconditioner().get_if<Amg>();
    return amg != nullptr ? amg->renewal : Renewal::interpolation;
}

}  // namespace

template <class T>
Renewer<T>::Renewer(Matrices<T>& matrices, NestedSolver<T>& method, const SolverOptions& options)
    : matrices_(matrices),
      method_(method),
      usual_grade_(usual_grade_of(options)),
      policy_(costs_of(method, options)),
      version_(system().version()) {
    keep_row_weights();
}

template <class T>
void Renewer<T>::keep_row_weights() {
    const Real<T>* weights = system().analysis().weights();
    if (weights == nullptr) return;
    old_weights_.reserve(system().backend(), system().size().rows);
    old_weights_.copy_in(weights, system().size().rows);
}

/// The standard deviation of the logarithms of the factors by which the rows have grown, while that is small.
/// A factor that all rows share does a preconditioner no harm, and a large one in a few rows does much.
template <class T>
double Renewer<T>::drift() {
    using R = Real<T>;
    if (system().stored() == nullptr) return 0;
    Backend& backend = system().backend();
    const DenseKernels<R>& dense = DenseKernels<R>::of(backend);
    const Size size{system().size().rows, 1};
    const MultiVectorView<R> ratios{ratios_.reserve(backend, size.rows), size};
    const R* weights = system().analysis().weights();
    double product = 1 / static_cast<double>(system().ranks().total(size.rows));
    for (const auto& [above, below] :
         {std::pair<const R*, const R*>{weights, old_weights_.data()}, {old_weights_.data(), weights}}) {
        dense.weigh_rows(below, true, MultiVectorView<const R>{above, size}, ratios);
        product *= norm_over<R>(system().ranks(), ratios);
    }
    constexpr double most_drift = 10;
    return product > 1 ? std::min(std::sqrt(std::log(product) / 2), most_drift) : 0;
}

template <class T>
std::optional<Renewal> Renewer<T>::due() {
    if (version_ != system().version()) policy_.note_new_values(drift());
    version_ = system().version();
    return is_half_renewed_ ? policy_.remedy() : policy_.due();
}

template <class T>
double Renewer<T>::renew(std::optional<Renewal> grade) {
    if (std::exchange(version_, system().version()) != version_) policy_.note_new_values(0);
    const Renewal chosen = grade.value_or(std::max(usual_grade_, policy_.best_grade()));
    is_half_renewed_ = true;
    matrices_.update_preconditioner_system();
    in_section(system().backend(), "renewal", [&] { method_.renew_preconditioner(chosen); });
    keep_row_weights();
    system().ranks().check();
    is_half_renewed_ = false;
    policy_.note_renewal(chosen);
    return policy_.cost_of(chosen);
}

template <class T>
Effort Renewer<T>::effort_of(const Course& course) const {
    return {static_cast<double>(course.iterations), course.digits_to(course.least),
            CostModel::load_of(std::ssize(courses_))};
}

template <class T>
void Renewer<T>::watch(Request& request, Index columns) {
    courses_.assign(columns, {});
    has_given_up_ = false;
    request.burst =
        static_cast<Index>(std::min(static_cast<double>(request.burst), policy_.least_patience() + 1));
    request.gives_up = [this, rule = request.rule, others = request.gives_up](const Iteration& iteration) {
        Course& course = courses_[iteration.column];
        const double norm = iteration.residual_norm;
        if (iteration.number == 0) {
            const double goal = rule.threshold(norm / iteration.relative_residual, norm, norm);
            course = {norm, std::max(goal, epsilon<T> * norm), norm};
        }
        course.least = std::min(course.least, norm);
        course.iterations = iteration.number;
        // Past the goal, a solve goes on for rows that the norm hides, and its rate means nothing.
        const bool is_hopeless = course.least > course.goal &&
                                 policy_.is_hopeless(effort_of(course), course.digits_to(course.goal));
        has_given_up_ = has_given_up_ || is_hopeless;
        return (others && others(iteration)) || is_hopeless;
    };
}

template <class T>
void Renewer<T>::note_solve() {
    const Course slowest = std::ranges::max(courses_, {}, &Course::iterations);
    if (slowest.first > 0 && is_finite(slowest.first)) policy_.note_solve(effort_of(slowest));
}

HB_INSTANTIATE_NATIVE(Renewer);

}  // namespace hornbeam::detail
