#include "core/preconditioners/build.hpp"

#include "core/amg/multigrid.hpp"
#include "core/dense/geometry.hpp"
#include "core/instantiate.hpp"
#include "core/operator/adapters.hpp"
#include "core/options/visit.hpp"
#include "core/preconditioners/jacobi.hpp"
#include "core/solver/engine.hpp"

namespace hornbeam::detail {
namespace {

template <class T>
Preconditioning<T> build(const std::shared_ptr<System<T>>& /*system*/, const None& /*options*/) {
    return {};
}

template <class T>
Preconditioning<T> build(const std::shared_ptr<System<T>>& system, const Jacobi& /*options*/) {
    const auto jacobi = std::make_shared<InverseDiagonal<T>>(*system);
    return {jacobi, [=] { jacobi->refresh(*system); }};
}

template <class T>
Preconditioning<T> build(const std::shared_ptr<System<T>>& system, const Amg& options) {
    return build_multigrid(system, options);
}

template <class T>
Preconditioning<T> build(const std::shared_ptr<System<T>>& system, const SolverOptions& options) {
    const Stop& stop = options.stop();
    if (stop.absolute_tolerance.value_or(0) > 0 || stop.time_limit || stop.criterion) {
        throw InvalidInput(
            "a nested solver stops by its tolerance and max_iterations alone; set absolute_tolerance, "
            "time_limit and criterion on the outer solver");
    }
    const auto engine = std::make_shared<Engine<T>>(system, system, options);
    return {engine, [=] { engine->refresh(); }, [=](bool outer) { engine->inherit_row_scaling(outer); }};
}

/// The caller's own operator, if `options` holds one of value type `Held`.
template <class Held, class T>
std::shared_ptr<Operator<Held>> given_operator(const System<T>& system, const Preconditioner& options) {
    const auto* given = options.get_if<LinOp<Public<Held>>>();
    if (given == nullptr) return nullptr;
    require_size(given->size(), system.size(), "the preconditioner");
    return on_executor(system.executor(), Access::implementation(*given), system.listener());
}

/// Builds from a copy of the values in single precision, scaled to lie around 1.
template <class T>
Preconditioning<T> build_in_single(const std::shared_ptr<System<T>>& system, const Preconditioner& options) {
    using Single = OtherPrecision<T>;
    const CsrMatrix<T>& stored = *system->stored();
    const auto values = uninitialized_array<Public<Single>>(system->executor(), stored.values().size());
    const auto convert = [=] {
        const Size size{values.size(), 1};
        const Backend& backend = backend_of(system->executor());
        const T* from = system->stored()->data().values;
        const DenseKernels<Single>& kernels = *backend.kernels<Single>().dense;
        kernels.convert({from, size}, {native(values.mutable_data()), size}, {-system->magnitude()});
        const Index lost = kernels.count_non_finite(native(values.data()), size.rows);
        if (lost > 0 && lost > backend.kernels<T>().dense->count_non_finite(from, size.rows)) {
            throw SetupFailed(
                "the matrix's entries span more than single precision can hold; use Precision::working");
        }
    };
    convert();
    const auto single = std::make_shared<System<Single>>(
        system->executor(), std::make_shared<CsrMatrix<Single>>(stored.structure(), values),
        system->packing(), Values::on_refresh, system->listener());
    const Preconditioning<Single> inner = build_preconditioner(single, options, Precision::working);
    const auto adapter = std::make_shared<InOtherPrecision<T>>(inner.inverse);
    adapter->set_exponent(-system->magnitude());
    const auto refresh = [=] {
        convert();
        single->update();
        adapter->set_exponent(-system->magnitude());
        inner.refresh();
    };
    return {adapter, refresh, inner.inherit_row_scaling};
}

}  // namespace

template <class T>
Preconditioning<T> build_preconditioner(const std::shared_ptr<System<T>>& system,
                                        const Preconditioner& options, Precision precision) {
    if (auto same = given_operator<T>(*system, options)) return {same};
    if (auto other = given_operator<OtherPrecision<T>>(*system, options)) {
        return {std::make_shared<InOtherPrecision<T>>(other)};
    }
    if constexpr (std::is_same_v<Real<T>, double>) {
        // A diagonal is folded into the method's passes, which beats a round trip through single precision.
        const bool diagonal = options.get_if<None>() != nullptr || options.get_if<Jacobi>() != nullptr;
        // Multigrid rounds its levels by itself, once it has computed them.
        const bool rounds_itself = options.get_if<Amg>() != nullptr;
        if (precision == Precision::single && !diagonal && !rounds_itself && system->stored() != nullptr) {
            return build_in_single(system, options);
        }
    }
    Preconditioning<T> built;
    const auto make = [&](const auto& held) { built = build(system, held); };
    if (!visit_held<Preconditioners>(options, make) && !visit_held<Methods>(options, make)) {
        throw InvalidInput(is_complex<T> ? "the preconditioner is real, but the system is complex"
                                         : "the preconditioner is complex, but the system is real");
    }
    return built;
}

#define HB_BUILD(V)                                                                                     \
    template Preconditioning<Native<V>> build_preconditioner(const std::shared_ptr<System<Native<V>>>&, \
                                                             const Preconditioner&, Precision)
HB_FOR_EACH_VALUE(HB_BUILD);

}  // namespace hornbeam::detail
