// -pc_type hornbeam

#include <petsc/private/pcimpl.h>

#include "plugins/petsc/set_up.hpp"

namespace hornbeam::plugin {
namespace {

struct PcState {
    SetUp set_up;
    Matrix inverse;
    std::string json;
};

PcState& state_of(PC pc) { return *static_cast<PcState*>(pc->data); }

void build_inverse(PcState& state, const char* default_method) {
    Settings chosen = state.set_up.settings;
    chosen.set_default("method", default_method);
    chosen.default_to_linear_multigrid();
    state.json = chosen.solver_json();
    state.inverse = Matrix::from(hornbeam_preconditioner_create, state.set_up.executor(),
                                 state.set_up.matrix(), state.set_up.options_with_hints(chosen, true, false));
}

/// Returns false if the values do not allow the set-up.
template <class Work>
bool succeeds(PC pc, Work work) {
    try {
        work();
        return true;
    } catch (const Failure& failure) {
        state_of(pc).inverse = {};
        if (failure.status() != HORNBEAM_SETUP_FAILED) throw;
        petsc(PetscInfo(pc, "Hornbeam: %s\n", failure.what()));
        return false;
    }
}

void set_up_pc(PC pc) {
    PcState& state = state_of(pc);
    const Change change = state.set_up.follow(pc->pmat, pc->pmat);
    if (change == Change::pattern) state.inverse = {};
    if (change == Change::values && state.inverse != nullptr)
        succeeds(pc, [&] { check(hornbeam_preconditioner_refresh(state.inverse)); });
    // Multigrid refuses zeros on the diagonal, which exact factors take.
    const bool is_named = !state.set_up.settings.get("method").empty();
    const bool is_ready = state.inverse != nullptr || succeeds(pc, [&] { build_inverse(state, "amg"); }) ||
                          (!is_named && succeeds(pc, [&] { build_inverse(state, "direct"); }));
    petsc(PCSetFailedReason(pc, is_ready ? PC_NOERROR : PC_SETUP_ERROR));
    pc->failedreason = is_ready ? PC_NOERROR : PC_SETUP_ERROR;
    if (!is_ready && pc->erroriffailure == PETSC_TRUE) throw Failure(HORNBEAM_SETUP_FAILED);
}

template <bool IsTransposed>
PetscErrorCode apply_pc(PC pc, Vec x, Vec y) {
    return for_petsc(pc, [&] {
        const PcState& state = state_of(pc);
        // That is how PETSc's methods learn of a failed set-up.
        if (state.inverse == nullptr) return petsc(VecSet(y, PETSC_INFINITY * PETSC_INFINITY));
        map_vectors(state.set_up.host(), x, y, IsTransposed, [&](hornbeam_array in, hornbeam_array out) {
            check((IsTransposed ? hornbeam_apply_adjoint : hornbeam_apply)(state.inverse, in, out));
        });
    });
}

PetscErrorCode set_coordinates(PC pc, PetscInt axes, PetscInt points, PetscReal* positions) {
    return for_petsc(pc, [&] {
        state_of(pc).set_up.coordinates = {
            {positions, positions + std::int64_t{points} * axes}, points, axes};
        state_of(pc).set_up.forget();
    });
}

}  // namespace

SetUp& set_up_of(PC pc) { return state_of(pc).set_up; }

PetscErrorCode create_pc(PC made) {
    PCOps ops = made->ops;
    ops->setup = [](PC pc) { return for_petsc(pc, [&] { set_up_pc(pc); }); };
    ops->apply = apply_pc<false>;
    ops->applytranspose = apply_pc<true>;
    // The type of the second argument depends on PETSc's version.
    ops->setfromoptions = [](PC pc, auto /*items*/) {
        return for_petsc(pc, [&] { set_up_of(pc).read_options(as_object(pc), as_object(pc)->prefix, "pc"); });
    };
    ops->view = [](PC pc, PetscViewer viewer) {
        return for_petsc(pc, [&] {
            set_up_of(pc).view(viewer, nullptr);
            if (is_ascii(viewer)) petsc(PetscViewerASCIIPrintf(viewer, "  %s\n", state_of(pc).json.c_str()));
        });
    };
    ops->reset = [](PC pc) {
        return for_petsc(pc, [&] {
            state_of(pc).inverse = {};
            set_up_of(pc).coordinates = {};
            set_up_of(pc).forget();
        });
    };
    ops->destroy = [](PC pc) {
        delete static_cast<PcState*>(std::exchange(pc->data, nullptr));
        return PetscObjectComposeFunction(as_object(pc), "PCSetCoordinates_C", nullptr);
    };
    return for_petsc(made, [&] {
        made->data = new PcState;
        petsc(PetscObjectComposeFunction(as_object(made), "PCSetCoordinates_C", set_coordinates));
    });
}

}  // namespace hornbeam::plugin
