// solver hornbeam;

#include <scalarIOField.H>

#include <string_view>

#include "plugins/openfoam/kept_system.hpp"

namespace hornbeam::plugin {
namespace {

/// It solves for a correction, from OpenFOAM's own residual. So a jump across a cyclic patch, which OpenFOAM
/// applies to the field alone, needs no care.
class FoamSolver : public Foam::lduMatrix::solver {
public:
    static inline const Foam::word typeName = "hornbeam";  // NOLINT(readability-identifier-naming)
    [[nodiscard]] const Foam::word& type() const override { return typeName; }

    using solver::solver;

    Foam::solverPerformance solve(Foam::scalarField& psi, const Foam::scalarField& source,
                                  Foam::direction component) const override {
        Foam::solverPerformance performance(typeName, fieldName_);
        Foam::scalarField correction(psi.size());
        Foam::scalarField residual(psi.size());
        matrix_.Amul(residual, psi, interfaceBouCoeffs_, interfaces_, component);
        const Foam::scalar scale = normFactor(psi, source, residual, correction);
        const auto finish_residual = [&](bool is_initial) {
            Foam::subtract(residual, source, residual);
            matrix_.setResidualField(residual, fieldName_, is_initial);
            return Foam::gSumMag(residual, matrix_.mesh().comm()) / scale;
        };
        performance.initialResidual() = performance.finalResidual() = finish_residual(true);
        const Foam::scalar target = Foam::max(tolerance_, relTol_ * performance.initialResidual());

        Foam::label& iterations = performance.nIterations();
        KeptSystem* system = nullptr;
        for (bool may_go_on = true;;) {
            const bool is_converged = performance.checkConvergence(tolerance_, relTol_, log_);
            const Foam::label left = (is_converged ? minIter_ : Foam::max(minIter_, maxIter_)) - iterations;
            if (!may_go_on || left <= 0 || performance.finalResidual() == 0) return performance;
            hornbeam_stop stop = hornbeam_default_stop();
            stop.max_iterations = left;
            // OpenFOAM's test is a strict inequality.
            stop.tolerance = is_converged ? 0.1 : 0.999 * target / performance.finalResidual();
            const hornbeam_result result = for_foam(fieldName_, [&] {
                if (system == nullptr) system = &prepared(component);
                return solve_for(correction, residual, *system, stop);
            });
            psi += correction;
            iterations += static_cast<Foam::label>(result.iterations);
            may_go_on = result.iterations > 0 && std::string_view(result.status) == "converged";
            if (system->is_coupled() || iterations < minIter_ || wants_final_residuals()) {
                matrix_.Amul(residual, psi, interfaceBouCoeffs_, interfaces_, component);
                performance.finalResidual() = finish_residual(false);
            } else {
                performance.finalResidual() = result.final_residual / scale;
                may_go_on = false;
            }
        }
    }

private:
    [[nodiscard]] bool wants_final_residuals() const {
        return matrix_.mesh().thisDb().foundObject<Foam::scalarIOField>(
            Foam::IOobject::scopedName("residual", fieldName_));
    }

    [[nodiscard]] KeptSystem& prepared(Foam::direction component) const {
        Settings settings = settings_of(controlDict_);
        settings.set("stop.norm", "one");
        settings.set("values", "on_refresh");
        KeptSystem& system = KeptSystem::of(*this, component, settings, settings.solver_json());
        if (!system.unknown_patch().empty())
            throw std::runtime_error("patches of type " + system.unknown_patch() +
                                     " are not supported; use hornbeam as the preconditioner");
        if (system.solver == nullptr) {
            system.solver = Solver::from(hornbeam_solver_create, system.executor(), system.matrix(),
                                         settings.solver_json().c_str());
        } else if (system.has_new_values()) {
            check(settings.renews_by_itself() ? hornbeam_solver_values_changed(system.solver)
                                              : hornbeam_solver_refresh(system.solver));
        }
        return system;
    }

    hornbeam_result solve_for(Foam::scalarField& correction, const Foam::scalarField& residual,
                              const KeptSystem& system, const hornbeam_stop& stop) const {
        correction = 0;
        check(hornbeam_solve(system.solver, system.array_of(residual, false),
                             system.array_of(correction, true), &stop));
        hornbeam_result result{};
        check(hornbeam_solver_result(system.solver, -1, &result));
        const std::string_view status = result.status;
        if (status == "non_finite") throw std::runtime_error(result.message);
        if (status != "converged" && status != "max_iterations" && log_ > 0)
            WarningInFunction << fieldName_ << ": " << result.message << Foam::endl;
        if (log_ >= 2) {
            const char* decision = nullptr;
            check(hornbeam_solver_describe(system.solver, HORNBEAM_DECISION, &decision));
            Foam::Info << "hornbeam:  " << hornbeam_executor_description(system.executor()) << ", "
                       << decision << Foam::endl;
        }
        return result;
    }
};

const Foam::lduMatrix::solver::addsymMatrixConstructorToTable<FoamSolver> symmetric_solver;
const Foam::lduMatrix::solver::addasymMatrixConstructorToTable<FoamSolver> asymmetric_solver;

}  // namespace
}  // namespace hornbeam::plugin
