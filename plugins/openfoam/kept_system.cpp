#include "plugins/openfoam/kept_system.hpp"

#include <Time.H>
#include <globalIndex.H>

#include <algorithm>

namespace hornbeam::plugin {
namespace {

using Foam::UPstream;

void add_settings(const Foam::dictionary& dictionary, const std::string& prefix, Settings& settings) {
    for (const Foam::entry& entry : dictionary) {
        if (entry.isDict()) {
            add_settings(entry.dict(), prefix + entry.keyword() + '.', settings);
            continue;
        }
        const Foam::token& first = entry.stream().front();
        settings.set(prefix + entry.keyword(), first.isStringType() ? std::string(first.stringToken())
                                                                    : std::string(entry.stream().toString()));
    }
}

/// OpenFOAM keeps its own communicators to itself, so this is a new one of the same ranks.
class RankSet {
public:
    explicit RankSet(Foam::label comm) {
        if (!UPstream::is_parallel(comm)) return;
        std::vector<int> ranks(UPstream::nProcs(comm));
        for (int k = 0; k < std::ssize(ranks); ++k) ranks[k] = UPstream::baseProcNo(comm, k);
        MPI_Group world = MPI_GROUP_NULL;
        MPI_Group group = MPI_GROUP_NULL;
        MPI_Comm_group(MPI_COMM_WORLD, &world);
        MPI_Group_incl(world, static_cast<int>(ranks.size()), ranks.data(), &group);
        MPI_Comm_create_group(MPI_COMM_WORLD, group, 0, &comm_);
        MPI_Group_free(&group);
        MPI_Group_free(&world);
    }
    RankSet(const RankSet&) = delete;
    RankSet& operator=(const RankSet&) = delete;
    ~RankSet() {
        if (comm_ != MPI_COMM_NULL) MPI_Comm_free(&comm_);
    }

    [[nodiscard]] MPI_Comm comm() const { return comm_; }

private:
    MPI_Comm comm_ = MPI_COMM_NULL;
};

}  // namespace

Settings settings_of(const Foam::dictionary& controls) {
    Settings settings;
    if (const Foam::dictionary* own = controls.findDict("hornbeam")) add_settings(*own, "", settings);
    return settings;
}

KeptSystem& KeptSystem::of(const Foam::lduMatrix::solver& system, Foam::direction component,
                           const Settings& settings, const std::string& json) {
    const Foam::lduMesh& mesh = system.matrix().mesh();
    if (!mesh.hasDb())
        throw std::runtime_error("this mesh has no registry, as GAMG's coarse levels have none");
    const Foam::objectRegistry& registry = mesh.thisDb();
    const std::string executor_name = settings.get("executor");
    const Foam::word name("hornbeam_" + system.fieldName() + '_' +
                          std::to_string(std::hash<std::string>()(json + executor_name)));
    auto* kept = dynamic_cast<KeptSystem*>(const_cast<Foam::regIOobject*>(registry.cfindIOobject(name)));
    if (kept == nullptr)
        kept = &Foam::regIOobject::store(
            new KeptSystem(Foam::IOobject(name, registry.time().timeName(), registry)));
    kept->follow(system, component, executor_name);
    return *kept;
}

template <class T>
hornbeam_array KeptSystem::array_of(const T* data, std::size_t count) const {
    const hornbeam_type type = std::is_same_v<T, double> ? HORNBEAM_DOUBLE
                               : sizeof(T) == 8          ? HORNBEAM_INT64
                                                         : HORNBEAM_INT32;
    return hornbeam_array_of(hornbeam_executor_master(executor_), data, type, 0,
                             static_cast<std::int64_t>(count));
}

hornbeam_array KeptSystem::array_of(const Foam::scalarField& field, bool is_written) const {
    hornbeam_array array = array_of(field.cdata(), field.size());
    array.read_only = is_written ? 0 : 1;
    return array;
}

void KeptSystem::follow(const Foam::lduMatrix::solver& system, Foam::direction component,
                        const std::string& executor_name) {
    const Foam::lduMatrix& matrix = system.matrix();
    const Foam::lduAddressing& addressing = matrix.lduAddr();
    const Foam::label comm = matrix.mesh().comm();
    const Foam::label first_row = Foam::globalIndex::calcOffset(addressing.size(), comm);
    Couplings couplings = couplings_of(system, first_row, component);
    const auto is_same = [](const auto& a, const auto& b) {
        return std::equal(a.begin(), a.end(), b.begin(), b.end());
    };
    const bool fits = cells_ == addressing.size() && first_row_ == first_row &&
                      is_symmetric_ == !matrix.hasLower() && is_same(owners_, addressing.lowerAddr()) &&
                      is_same(neighbours_, addressing.upperAddr()) && couplings_.rows == couplings.rows &&
                      couplings_.columns == couplings.columns;
    couplings_ = std::move(couplings);
    if (!Foam::returnReduceAnd(fits, comm)) {
        solver = {};
        inverse = {};
        matrix_ = {};
        cells_ = addressing.size();
        first_row_ = first_row;
        is_symmetric_ = !matrix.hasLower();
        owners_ = addressing.lowerAddr();
        neighbours_ = addressing.upperAddr();
        make_matrix(comm, executor_name);
    }
    has_new_values_ = Foam::returnReduceOr(take_values(matrix), comm);
    if (has_new_values_ && assembler_ != nullptr)
        check(hornbeam_assemble_matrix(assembler_, array_of(values_.data(), values_.size()), matrix_));
}

void KeptSystem::make_matrix(Foam::label comm, const std::string& executor_name) {
    const RankSet ranks(comm);
    const std::size_t faces = owners_.size();
    const auto total = [&](std::size_t own) {
        return Foam::returnReduce(static_cast<std::int64_t>(own), Foam::sumOp<std::int64_t>(),
                                  UPstream::msgType(), comm);
    };
    if (executor_ == nullptr) {
        const std::int64_t rows = total(cells_);
        executor_ = executor_for(executor_name, ranks.comm(), rows, rows + 2 * total(faces));
    }
    assembler_ = {};
    if (ranks.comm() == MPI_COMM_NULL && couplings_.rows.empty()) {
        values_.assign(cells_ + (is_symmetric_ ? 1 : 2) * faces, 0);
        const Foam::scalar* upper = values_.data() + cells_;
        matrix_ =
            Matrix::from(hornbeam_ldu_view, array_of(owners_.cdata(), faces),
                         array_of(neighbours_.cdata(), faces), array_of(values_.data(), cells_),
                         array_of(is_symmetric_ ? upper : upper + faces, faces), array_of(upper, faces), 0);
        return;
    }
    const Foam::labelList diagonal = Foam::identity(cells_);
    const auto positions = [&](const Foam::labelList& of_upper, const Foam::labelList& of_lower,
                               const std::vector<Foam::label>& of_patches) {
        std::vector<Foam::label> all;
        for (const Foam::labelList* cells : {&diagonal, &of_upper, &of_lower}) {
            for (const Foam::label cell : *cells) all.push_back(first_row_ + cell);
        }
        all.insert(all.end(), of_patches.begin(), of_patches.end());
        return all;
    };
    const std::vector<Foam::label> rows = positions(owners_, neighbours_, couplings_.rows);
    const std::vector<Foam::label> columns = positions(neighbours_, owners_, couplings_.columns);
    const hornbeam_array row_idxs = array_of(rows.data(), rows.size());
    const hornbeam_array col_idxs = array_of(columns.data(), columns.size());
    const hornbeam_executor* host = hornbeam_executor_master(executor_);
    values_.assign(rows.size(), 0);
    assembler_ =
        ranks.comm() == MPI_COMM_NULL
            ? Assembler::from(hornbeam_triplet_assembler_create, host, cells_, cells_, row_idxs, col_idxs, 0)
            : Assembler::from(hornbeam_mpi_triplet_assembler_create, host,
                              Partition::from(hornbeam_mpi_partition_create, ranks.comm(), cells_), nullptr,
                              row_idxs, col_idxs, 0);
    matrix_ = Matrix::from(hornbeam_assembler_matrix, assembler_, HORNBEAM_DOUBLE);
}

bool KeptSystem::take_values(const Foam::lduMatrix& matrix) {
    bool has_changed = false;
    Foam::scalar* next = values_.data();
    const auto take = [&](const auto& values) {
        const std::size_t bytes = values.size() * sizeof(Foam::scalar);
        has_changed = has_changed || (bytes > 0 && std::memcmp(&*values.begin(), next, bytes) != 0);
        if (has_changed) std::copy(values.begin(), values.end(), next);
        next += values.size();
    };
    take(matrix.diag());
    take(matrix.upper());
    if (!is_symmetric_ || assembler_ != nullptr) take(matrix.lower());
    take(couplings_.values);
    return has_changed;
}

}  // namespace hornbeam::plugin
