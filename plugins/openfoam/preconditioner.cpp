// preconditioner hornbeam;

#include "plugins/openfoam/kept_system.hpp"

namespace hornbeam::plugin {
namespace {

class FoamPreconditioner : public Foam::lduMatrix::preconditioner {
public:
    static inline const Foam::word typeName = "hornbeam";  // NOLINT(readability-identifier-naming)
    [[nodiscard]] const Foam::word& type() const override { return typeName; }

    FoamPreconditioner(const Foam::lduMatrix::solver& owner, const Foam::dictionary& controls)
        : preconditioner(owner), settings_(settings_of(controls)) {
        settings_.default_to_linear_multigrid();
    }

    void precondition(Foam::scalarField& w, const Foam::scalarField& r,
                      Foam::direction component) const override {
        apply(hornbeam_apply, w, r, component);
    }

    void preconditionT(Foam::scalarField& w, const Foam::scalarField& r,
                       Foam::direction component) const override {
        apply(hornbeam_apply_adjoint, w, r, component);
    }

private:
    /// The set-up waits for the first call, which says which component is meant.
    void apply(decltype(&hornbeam_apply) call, Foam::scalarField& w, const Foam::scalarField& r,
               Foam::direction component) const {
        for_foam(solver_.fieldName(), [&] {
            if (system_ == nullptr) set_up(component);
            check(call(system_->inverse, system_->array_of(r, false), system_->array_of(w, true)));
        });
    }

    void set_up(Foam::direction component) const {
        const std::string json = settings_.preconditioner_json();
        KeptSystem& system = KeptSystem::of(solver_, component, settings_, json);
        if (system.inverse == nullptr) {
            system.inverse = Matrix::from(hornbeam_preconditioner_create, system.executor(), system.matrix(),
                                          Options::from(hornbeam_options_create, json.c_str()));
        } else if (system.has_new_values()) {
            check(hornbeam_preconditioner_refresh(system.inverse));
        }
        system_ = &system;
    }

    Settings settings_;
    mutable const KeptSystem* system_ = nullptr;
};

const Foam::lduMatrix::preconditioner::addsymMatrixConstructorToTable<FoamPreconditioner>
    symmetric_preconditioner;
const Foam::lduMatrix::preconditioner::addasymMatrixConstructorToTable<FoamPreconditioner>
    asymmetric_preconditioner;

}  // namespace
}  // namespace hornbeam::plugin
