#include "hornbeam/replay.hpp"
#include "core/base/traps.hpp"

#include <fmt/core.h>

#include "core/base/geometry.hpp"
#include "core/base/instantiate.hpp"
#include "core/base/options/numbering.hpp"
#include "core/base/options/slots.hpp"
#include "core/matrix/io/replay_folder.hpp"
#include "core/matrix/io/writer.hpp"
#include "core/solver/convergence/stop_rule.hpp"
#include "core/solver/solver_base.hpp"
#include "core/system/system.hpp"
#include "hornbeam/json.hpp"

namespace hornbeam {
namespace detail {
namespace {

/// Collects all that is to be written, so that nothing is touched before all is known to be writable.
class ReplayFolder {
public:
    template <class Matrix>
    void add(const std::string& name, const Matrix& matrix) {
        files_.push_back({name + ".mtx", [=](io::OutputFile& file) { io::write_matrix(file, matrix); }});
    }

    template <class T>
    void add_operator(const std::string& name, const OperatorPointer<T>& source) {
        const auto system = std::make_shared<System<T>>(source->executor(), source, Packing::none,
                                                        Values::on_refresh, TransferListener{});
        system->require_whole("a replay");
        owners_.push_back(system);
        add(name, Access::wrap<Csr<Public<T>>>(std::make_shared<CsrMatrix<T>>(system->stored()->structure(),
                                                                              system->stored()->values())));
    }

    /// Moves the arrays of the options into files.
    void take_options(SolverOptions options) {
        options.stop().criterion = {};
        for (const Slot& slot : slots_of(options))
            std::visit([&](auto* field) { take(slot.path, *field); }, slot.field);
        options_ = to_json(options);
    }

    void write(const std::string& folder, bool single) const {
        io::write_replay_folder(folder, files_, single ? "float" : "double", options_);
    }

private:
    void take(const std::string& path, Basis& vectors) {
        TypeList<float, double, std::complex<float>, std::complex<double>>::for_each([&]<class V>() {
            // They are read in double precision, where a float's shortest digits are another number.
            using Wide = std::conditional_t<is_complex<V>, std::complex<double>, double>;
            if (const auto* held = vectors.get_if<V>())
                add("vectors." + path, clone<Wide>(held->executor().master(), *held));
        });
        vectors = {};
    }

    void take(const std::string& path, std::optional<IndexArray>& indices) {
        if (!indices) return;
        const std::vector<Index> whole = indices->to_vector();
        const std::vector<double> numbers(whole.begin(), whole.end());
        add("indices." + path, Dense<double>(Array<double>(indices->executor().master(), numbers)));
        indices.reset();
    }

    void take(const std::string& path, RealMatrix& matrix) {
        TypeList<float, double>::for_each([&]<class V>() {
            if (const auto* held = matrix.get_if<V>())
                add_operator("matrix." + path, Access::implementation(*held));
        });
        matrix = {};
    }

    static void take(const std::string& path, const Preconditioner& preconditioner) {
        if (holds_operator(preconditioner))
            throw Unsupported(fmt::format("option '{}' is an operator, which a replay cannot hold", path));
    }

    std::vector<io::ReplayFile> files_;
    std::vector<std::shared_ptr<void>> owners_;
    std::string options_;
};

template <Value V>
ReplayFolder replay_of(const std::shared_ptr<Operator<Native<V>>>& matrix, const SolverOptions& options,
                       const Dense<V>& b) {
    require_size(b.size(), {matrix->size().rows, b.columns()}, "b");
    ReplayFolder replay;
    replay.add_operator("matrix", matrix);
    replay.add("rhs", b);
    replay.take_options(options);
    return replay;
}

}  // namespace
}  // namespace detail

template <Value V>
void write_replay(const std::string& folder, const Solver<V>& solver, const Dense<V>& b,
                  const std::type_identity_t<std::optional<Dense<V>>>& guess, const Stop& stop) {
    using namespace detail;
    const HeldTraps held;
    const auto [matrix, preconditioner_matrix] = state_of(solver).sources();
    SolverOptions options = solver.options();
    options.stop() = merged(state_of(solver).options().stop(), stop);
    ReplayFolder replay = replay_of(matrix, options, b);
    if (preconditioner_matrix != matrix) replay.add_operator("preconditioner-matrix", preconditioner_matrix);
    if (guess) {
        require_size(guess->size(), {solver.rows(), b.columns()}, "the guess");
        replay.add("guess", *guess);
    }
    replay.write(folder, std::is_same_v<Real<V>, float>);
}

template <Value V>
void write_replay(const std::string& folder, const LinOp<V>& matrix, const SolverOptions& options,
                  const Dense<V>& b) {
    const detail::HeldTraps held;
    detail::replay_of(detail::Access::implementation(matrix), options, b)
        .write(folder, std::is_same_v<Real<V>, float>);
}

#define HB_WRITE_REPLAY(V)                                                            \
    template void write_replay(const std::string&, const Solver<V>&, const Dense<V>&, \
                               const std::optional<Dense<V>>&, const Stop&);          \
    template void write_replay(const std::string&, const LinOp<V>&, const SolverOptions&, const Dense<V>&)
HB_FOR_EACH_VALUE(HB_WRITE_REPLAY);

}  // namespace hornbeam
