#include "core/solver/auto/plan.hpp"

#include <algorithm>

#include "core/base/options/slots.hpp"
#include "hornbeam/amg.hpp"
#include "hornbeam/ams.hpp"
#include "hornbeam/cpr.hpp"
#include "hornbeam/field_split.hpp"

namespace hornbeam::detail {
namespace {

constexpr Index least_restart = 10;

/// What a preconditioner typically takes, as measured on finite-element systems.
struct Profile {
    double size;  ///< In matrices.
    Work set_up;
    Work iteration;  ///< With the method's own product and passes.
    double expected_iterations;
    Index iteration_budget;
};

// Size; products and launches of the set-up, and of an iteration; expected iterations, and the budget.
constexpr Profile dominant_diagonal{0, {2, 10}, {2, 3}, 25, 300};
constexpr Profile well_mixed_graph{0, {2, 10}, {2, 3}, 40, 150};
/// The matrix stays in the cache. Multigrid takes as long as 300 to 450 of these iterations.
constexpr Profile small_solid{0, {2, 10}, {0.6, 3}, 140, 250};
constexpr Profile many_cheap_steps{0, {2, 10}, {2, 3}, 1500, 4000};
constexpr Profile multigrid{4, {110, 1500}, {3, 40}, 25, 2000};
/// Systems of equations and elements of high order, whose rows are far from dominant.
constexpr Profile heavy_multigrid{4, {110, 2000}, {3.5, 50}, 45, 2000};
constexpr Profile multigrid_with_modes{4, {80, 1500}, {3.5, 50}, 25, 2000};
constexpr Profile auxiliary_spaces{5, {250, 4000}, {12, 120}, 30, 1000};
constexpr Profile block_elimination{6, {130, 5000}, {4, 120}, 30, 1000};
constexpr Profile convective_blocks{6, {130, 5000}, {4, 120}, 150, 1000};
constexpr Profile pressure_first{3.5, {90, 1700}, {5, 650}, 20, 500};
constexpr Profile pressure_first_with_fill{4.5, {120, 1800}, {6, 1000}, 30, 500};
constexpr Profile block_factors{1, {10, 100}, {1.7, 600}, 30, 1000};
constexpr Profile block_factors_with_fill{2, {25, 200}, {2.5, 1000}, 50, 1000};
constexpr Profile incomplete_factors{1.5, {30, 100}, {4, 600}, 120, 1000};
constexpr Profile threshold_factors{0, {1500, 100'000}, {15, 1000}, 100, 500};
constexpr Profile exact_factors{0, {}, {}, 0, 30};

class PlanBuilder {
public:
    PlanBuilder(const Auto& options, const MatrixSummary& summary, const CostModel& costs)
        : options_(options), matrix_(summary), costs_(costs), large_(summary.entries > 3'000'000) {}

    Plan build() && {
        if (options_.preconditioner.get_if<None>() == nullptr) {
            add_for_given_preconditioner();
            return std::move(candidates_);
        }
        if (!matrix_.finite) {
            add(Gmres{}, "the matrix has an entry that is not finite", many_cheap_steps);
        } else if (matrix_.entries) {
            add_for_entries();
        } else {
            add_for_callback();
        }
        add_krylov(None{}, "no preconditioner serves", with_budget(many_cheap_steps, 1000), false);
        return std::move(candidates_);
    }

private:
    [[nodiscard]] bool seems_definite() const { return matrix_.hermitian && matrix_.one_sign; }

    [[nodiscard]] std::string kind() const {
        const std::string symmetry = matrix_.hermitian           ? "symmetric or Hermitian"
                                     : matrix_.complex_symmetric ? "complex symmetric"
                                                                 : "nonsymmetric";
        if (!matrix_.entries) return "the operator stores no matrix and is " + symmetry;
        return "the matrix is " + symmetry +
               (!matrix_.full_diagonal ? " with zeros on its diagonal"
                : matrix_.one_sign     ? " with a diagonal of one sign"
                                       : " with a diagonal of both signs");
    }

    static Profile with_budget(Profile profile, Index iterations) {
        profile.iteration_budget = iterations;
        return profile;
    }

    template <class Options>
    void add(Options method, const std::string& reason, const Profile& profile) {
        method.stop = options_.stop;
        method.values = options_.values;
        // The few products beside exact factors do not repay a packed copy.
        const bool is_direct = method.preconditioner.template get_if<Direct>() != nullptr;
        method.packing = is_direct && !matrix_.is_distributed ? Packing::none : options_.packing;
        method.nullspace = options_.nullspace;
        method.guess_history = options_.guess_history;
        method.ordering = options_.ordering;
        method.scaling = options_.scaling;
        // On average, GMRES reads half of its basis twice.
        double basis_seconds = 0;
        if constexpr (std::same_as<Options, Gmres>)
            basis_seconds =
                costs_.seconds({std::min(static_cast<double>(method.restart), profile.expected_iterations) *
                                costs_.vector_bytes() / costs_.matrix_bytes()});
        const double steps = std::same_as<Options, Bicgstab> ? 2 : std::same_as<Options, BicgstabL> ? 4 : 1;
        candidates_.push_back({method, kind() + "; " + reason,
                               static_cast<Index>(static_cast<double>(profile.iteration_budget) / steps),
                               costs_.seconds(profile.set_up),
                               steps * costs_.seconds(profile.iteration) + basis_seconds,
                               profile.expected_iterations / steps});
    }

    /// How many times the matrix's bytes are left beside so many vectors.
    [[nodiscard]] double room_beside(Index vectors) const {
        return (costs_.memory() - static_cast<double>(vectors) * costs_.vector_bytes()) /
               costs_.matrix_bytes();
    }

    /// With as long a basis, up to `restart` vectors, as fits beside a preconditioner of `size` matrices.
    [[nodiscard]] Gmres gmres(Preconditioner preconditioner, double size, double restart = 50) const {
        const double vectors = (costs_.memory() - size * costs_.matrix_bytes()) / costs_.vector_bytes() - 5;
        return {.preconditioner = std::move(preconditioner),
                .restart = static_cast<Index>(std::clamp<double>(vectors, least_restart, restart))};
    }

    /// The cheapest method that a preconditioner which keeps symmetry allows.
    void add_krylov(const Preconditioner& preconditioner, const std::string& reason, const Profile& profile,
                    bool trusts_definiteness = true) {
        const double size = profile.size;
        if (size > 0 && room_beside(8) < size) return;
        if (seems_definite() && trusts_definiteness) {
            add(Cg{.preconditioner = preconditioner}, reason, profile);
        } else if (matrix_.hermitian && size == 0) {
            add(Minres{.preconditioner = preconditioner}, reason, profile);
        } else if (matrix_.complex_symmetric && size == 0) {
            add(Cocr{.preconditioner = preconditioner}, reason, profile);
        } else if (large_ || room_beside(55) < size) {
            add(Bicgstab{.preconditioner = preconditioner}, reason, profile);
        } else {
            add(gmres(preconditioner, size), reason, profile);
        }
    }

    /// CG soon breaks down or stalls with a preconditioner that is not symmetric, and GMRES then takes over.
    void add_for_given_preconditioner() {
        const Preconditioner given = with_hints(options_.preconditioner, options_);
        const bool breaks_symmetry = given.get_if<GaussSeidel>() != nullptr ||
                                     given.get_if<Ilut>() != nullptr || given.get_if<Isai>() != nullptr ||
                                     given.get_if<Schur>() != nullptr || given.get_if<Cpr>() != nullptr ||
                                     given.get_if<FieldSplit>() != nullptr;
        const std::string reason = "the options name the preconditioner";
        const Profile profile = with_budget(many_cheap_steps, 8000);
        if (matrix_.hermitian && (matrix_.one_sign || !matrix_.entries) && !breaks_symmetry)
            add(Cg{.preconditioner = given}, reason, profile);
        add(gmres(given, 0), reason, many_cheap_steps);
        add(BicgstabL{.preconditioner = given}, reason, profile);
    }

    void add_for_callback() {
        const Profile profile = with_budget(many_cheap_steps, 2000);
        const Preconditioner diagonal = matrix_.has_diagonal ? Preconditioner(Jacobi{}) : None{};
        add_krylov(diagonal, matrix_.has_diagonal ? "it has a diagonal" : "it has no diagonal", profile,
                   false);
        add(Idr{.preconditioner = diagonal}, "IDR serves any operator in little memory",
            with_budget(profile, 1000));
    }

    void add_for_entries() {
        if (matrix_.dominant) add_krylov(Jacobi{}, "the diagonal dominates every row", dominant_diagonal);
        add_for_cells();
        if (costs_.mixing() == Mixing::quick) add_for_well_mixed_graph();
        const bool has_edges = !options_.discrete_gradient.empty();
        if (has_edges) {
            add_auxiliary_spaces();
        } else {
            add_multigrid();
        }
        const bool may_have_fields = !matrix_.one_sign && (matrix_.hermitian || !matrix_.full_diagonal);
        if (options_.fields || (may_have_fields && !matrix_.is_shuffled)) add_field_split();
        add_incomplete_factors();
        add_without_set_up();
        add_ilut({.drop_tolerance = 1e-3, .max_fill = 5}, "light threshold factors take any matrix");
        add_ilut({}, "threshold factors take any matrix");
        add_direct();
        // Where even Ic does not fit.
        if (matrix_.full_diagonal && !matrix_.dominant && room_beside(8) < incomplete_factors.size)
            add_krylov(Jacobi{}, "memory allows no more than the diagonal", many_cheap_steps);
    }

    [[nodiscard]] Index block_size() const { return options_.block_size.value_or(matrix_.cells.block_size); }
    [[nodiscard]] bool is_like_a_gas() const { return matrix_.cells.has_waves && block_size() > 1; }

    /// Where a long time step carries a front or a wave across many cells, one level of fill may be needed.
    void add_for_cells() {
        for (const Index level : {0, 1}) {
            const Profile& profile = level == 0 ? pressure_first : pressure_first_with_fill;
            if (!matrix_.cells.has_pressure || room_beside(least_restart + 8) < profile.size) break;
            add(gmres(Cpr{.second = Ilu{level}, .block_size = options_.block_size}, profile.size),
                "each cell has a pressure that drives all its equations, as in a reservoir", profile);
        }
        if (!is_like_a_gas()) return;
        for (const Index level : {0, 1}) {
            add_krylov(Ilu{.level = level, .block_size = block_size()},
                       "waves couple the unknowns of each cell, as in a gas",
                       level == 0 ? block_factors : block_factors_with_fill);
        }
    }

    void add_incomplete_factors() {
        const std::string reason = "incomplete factors take little memory";
        if (is_like_a_gas()) return;
        if (matrix_.full_diagonal) {
            add_krylov(seems_definite() ? Preconditioner(Ic{}) : Ilu{}, reason, incomplete_factors);
        } else if (block_size() > 1) {
            add_krylov(Ilu{.block_size = block_size()}, reason, incomplete_factors);
        }
    }

    /// The rows are short, so a basis for GMRES would cost more than the products.
    void add_for_well_mixed_graph() {
        const std::string reason = "its graph mixes so well that the diagonal is enough";
        if (matrix_.is_symmetric()) return add_krylov(Jacobi{}, reason, well_mixed_graph);
        add(Bicgstab{.preconditioner = Jacobi{}}, reason, well_mixed_graph);
    }

    void add_auxiliary_spaces() {
        const Ams ams{options_.discrete_gradient, options_.coordinates};
        const std::string reason = "it comes from edge elements";
        if (!matrix_.complex_symmetric) return add_krylov(ams, reason, auxiliary_spaces);
        if (room_beside(8) >= auxiliary_spaces.size)
            add(Cocg{.preconditioner = ams}, reason, auxiliary_spaces);
    }

    /// CG takes about six iterations for each node along a side.
    void add_for_small_solid() {
        constexpr Index most_rows = 30'000;
        constexpr Index least_limit = 1000;
        if (matrix_.rows > most_rows || !matrix_.hermitian || !matrix_.nearly_dominant || matrix_.dominant ||
            matrix_.floats || matrix_.is_distributed || costs_.mixing() != Mixing::slow ||
            options_.stop.max_iterations.value_or(0) < least_limit || room_beside(8) < multigrid.size ||
            !costs_.fills_like_a_solid())
            return;
        add_krylov(Jacobi{}, "it is a solid too small to repay multigrid", small_solid);
        candidates_.back().least_limit = least_limit;
    }

    void add_multigrid() {
        const bool has_hints =
            !options_.near_nullspace.empty() || options_.block_size || !options_.coordinates.empty();
        if (!matrix_.one_sign ||
            !(matrix_.hermitian || matrix_.nearly_dominant || matrix_.conserves || has_hints))
            return;
        if (!has_hints) add_for_small_solid();
        const std::size_t place = candidates_.size();
        add_krylov(Amg{.near_nullspace = options_.near_nullspace,
                       .block_size = options_.block_size,
                       .coordinates = options_.coordinates},
                   "it may come from an elliptic problem",
                   matrix_.nearly_dominant ? multigrid
                   : has_hints             ? multigrid_with_modes
                                           : heavy_multigrid);
        if (candidates_.size() == place || !matrix_.nearly_dominant || has_hints) return;
        add_krylov(Amg{.coarsening = Coarsening::plain_aggregation},
                   "its values change so much that the multigrid with the cheapest renewal is the quickest",
                   with_budget(multigrid, 200));
        candidates_.back().is_for_changing_values = true;
    }

    void add_field_split() {
        const Profile& profile = matrix_.is_symmetric() ? block_elimination : convective_blocks;
        if (room_beside(least_restart + 5) < profile.size) return;
        const FieldSplit split{.fields = options_.fields,
                               .coordinates = options_.coordinates,
                               .near_nullspace = options_.near_nullspace};
        add(gmres(split, profile.size, matrix_.is_symmetric() ? 100 : 200), "it couples several fields",
            profile);
    }

    /// Factors of waves and of central differences are often unstable, where plain iterations get there.
    void add_without_set_up() {
        if (matrix_.dominant || matrix_.is_shuffled || room_beside(10) < 1.5) return;
        const Preconditioner diagonal = matrix_.full_diagonal ? Preconditioner(Jacobi{}) : None{};
        const std::string reason = "many cheap iterations may cost less than factors";
        if (matrix_.hermitian) {
            add(Minres{.preconditioner = diagonal}, reason, many_cheap_steps);
        } else if (matrix_.complex_symmetric) {
            add(Cocr{.preconditioner = diagonal}, reason, many_cheap_steps);
        } else {
            add(BicgstabL{.preconditioner = diagonal}, reason, many_cheap_steps);
        }
    }

    void add_ilut(Ilut ilut, const std::string& reason) {
        // It also keeps a reordered copy of the matrix.
        ilut.max_fill = std::floor(std::min(ilut.max_fill, room_beside(least_restart + 5) - 1));
        if (ilut.max_fill >= 1) add(gmres(ilut, ilut.max_fill + 1), reason, threshold_factors);
    }

    /// MUMPS is not repeatable, so a distributed matrix goes to it only if one rank cannot hold the factors.
    void add_direct() {
        const bool gathered = matrix_.is_distributed && costs_.room_for_factors() >= 1;
        const double fill = costs_.most_fill(!gathered);
        if (fill < 1) return;
        const std::optional<double> expected = costs_.most_expected_fill();
        // Without a budget, Direct's own count of the memory decides.
        const Direct direct{
            .max_fill = options_.memory_budget ? std::min(fill, expected.value_or(fill)) : expected,
            .precision = Precision::single,
            .gathered = gathered,
            .accepts_singular = true};
        add(Gmres{.preconditioner = direct, .restart = least_restart, .flexible = true},
            "exact factors beat the methods that are left", exact_factors);
    }

    const Auto& options_;
    const MatrixSummary& matrix_;
    const CostModel& costs_;
    bool large_;  ///< Whether a basis for GMRES would no longer stay in a cache.
    Plan candidates_;
};

}  // namespace

bool Candidate::is_direct() const { return options.preconditioner().get_if<Direct>() != nullptr; }

Preconditioner with_hints(Preconditioner preconditioner, Auto hints) {
    if (auto* amg = preconditioner.get_if<Amg>(); amg != nullptr && !amg->block_size)
        amg->block_size = hints.block_size;
    SolverOptions holder = Gmres{.preconditioner = std::move(preconditioner)};
    hints.nullspace = {};
    hints.preconditioner = {};
    inherit_arrays(holder, hints);
    return holder.preconditioner();
}

Plan make_plan(const Auto& options, const MatrixSummary& summary, const CostModel& costs) {
    return PlanBuilder(options, summary, costs).build();
}

}  // namespace hornbeam::detail
