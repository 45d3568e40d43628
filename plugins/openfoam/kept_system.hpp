#pragma once

#include <regIOobject.H>

#include "plugins/handles.hpp"
#include "plugins/openfoam/couplings.hpp"
#include "plugins/options.hpp"

namespace hornbeam::plugin {

/// The entries of the sub-dictionary `hornbeam`.
Settings settings_of(const Foam::dictionary& controls);

/// Ends the run with OpenFOAM's own kind of error if `work` throws.
template <class Work>
auto for_foam(const Foam::word& field, Work work) {
    try {
        return work();
    } catch (const std::runtime_error& error) {
        FatalErrorInFunction << "Hornbeam, solving for " << field << ": " << error.what()
                             << Foam::exit(Foam::FatalError);
        throw;
    }
}

/// OpenFOAM makes a new matrix and a new solver for each solve. This copy of the matrix, with what is set up
/// for it, lasts from one to the next in the mesh's registry.
class KeptSystem : public Foam::regIOobject {
public:
    explicit KeptSystem(const Foam::IOobject& name) : Foam::regIOobject(name) {}

    /// The one for this field and these options, brought up to date. After a change of the pattern, it has no
    /// solver and no inverse. It is collective.
    static KeptSystem& of(const Foam::lduMatrix::solver& system, Foam::direction component,
                          const Settings& settings, const std::string& json);

    [[nodiscard]] const hornbeam_executor* executor() const { return executor_; }
    [[nodiscard]] const hornbeam_matrix* matrix() const { return matrix_; }
    /// Whether the values differ from those of the solve before.
    [[nodiscard]] bool has_new_values() const { return has_new_values_; }
    /// To other ranks, or through patches. It is the same on all ranks.
    [[nodiscard]] bool is_coupled() const { return assembler_ != nullptr; }
    [[nodiscard]] const Foam::word& unknown_patch() const { return couplings_.unknown_patch; }

    [[nodiscard]] hornbeam_array array_of(const Foam::scalarField& field, bool is_written) const;

    bool writeData(Foam::Ostream& /*out*/) const override { return true; }

    Solver solver;
    Matrix inverse;

private:
    void follow(const Foam::lduMatrix::solver& system, Foam::direction component,
                const std::string& executor_name);
    void make_matrix(Foam::label comm, const std::string& executor_name);
    /// Returns whether any has changed.
    bool take_values(const Foam::lduMatrix& matrix);

    template <class T>
    [[nodiscard]] hornbeam_array array_of(const T* data, std::size_t count) const;

    Foam::label cells_ = -1;
    Foam::label first_row_ = 0;
    bool is_symmetric_ = false;
    Foam::labelList owners_;
    Foam::labelList neighbours_;
    Couplings couplings_;
    /// The diagonal, the upper and the lower entries, and the couplings. A view of a symmetric matrix needs
    /// no lower.
    std::vector<Foam::scalar> values_;
    bool has_new_values_ = false;
    Executor executor_;
    Assembler assembler_;
    Matrix matrix_;
};

}  // namespace hornbeam::plugin
