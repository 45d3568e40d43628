#pragma once

// The field lists from which JSON, validation and help are generated. Users' JSON files contain these names,
// so never change one.

#include "core/base/options/ams_schema.hpp"
#include "core/base/options/field_split_schema.hpp"
#include "core/base/options/preconditioner_schema.hpp"

namespace hornbeam::detail {

/// The common fields that follow a solver's own. `later` are further fields of the solver, which its struct
/// declares among the common ones.
template <class Options, class... Later>
constexpr auto closing_fields(Later... later) {
    const std::tuple common{
        values_field<Options>,
        packing_field<Options>,
        Field{"nullspace", &Options::nullspace, "Vectors that the matrix and its adjoint annihilate"}
            .numbered_if(has_vectors),
        Field{"guess_history", &Options::guess_history, "Earlier solutions from which the guess is improved",
              Range{.maximum = 64}},
        later...,
        ordering_field<Options>,
        scaling_field<Options>};
    if constexpr (requires { &Options::auto_refresh; }) {
        return std::tuple_cat(common, std::tuple{Field{"auto_refresh", &Options::auto_refresh,
                                                       "Renew the preconditioner when that saves time"}});
    } else {
        return common;
    }
}

template <class Options, class... Own>
constexpr auto opening_fields(Own... own) {
    return std::tuple{
        stop_field<Options>,
        Field{"preconditioner", &Options::preconditioner, "An approximate inverse of the matrix"}, own...};
}

/// All fields of a solver: the common ones, with `own` in between.
template <class Options, class... Own>
constexpr auto solver_fields(Own... own) {
    return std::tuple_cat(opening_fields<Options>(own...), closing_fields<Options>());
}

template <class Options>
inline constexpr Field block_size_field = Field{"block_size", &Options::block_size, "The unknowns of a node",
                                                Range{.minimum = 1, .maximum = 32}, "from the matrix"}
                                              .numbered_if(groups_rows);

template <>
struct Schema<Auto> {
    static constexpr std::string_view name = "auto";
    static constexpr std::string_view description =
        "A choice from the matrix, and stronger methods if that stalls";
    static constexpr auto fields = std::tuple_cat(
        std::tuple{
            stop_field<Auto>, near_nullspace_field<Auto>, block_size_field<Auto>,
            Field{"memory_budget", &Auto::memory_budget, "The most bytes for a method, beside the matrix",
                  Range{}, "what the executor has left"}},
        closing_fields<Auto>(),
        std::tuple{fields_field<Auto>, coordinates_field<Auto>, discrete_gradient_field<Auto>,
                   Field{"preconditioner", &Auto::preconditioner, "If not none, only the method is chosen"}});
};

template <class Options>
inline constexpr Field condition_field{"estimate_condition", &Options::estimate_condition,
                                       "Report the condition number of the preconditioned matrix"};

template <>
struct Schema<Cg> {
    static constexpr std::string_view name = "cg";
    static constexpr std::string_view description =
        "Conjugate gradients, for a definite symmetric or Hermitian matrix";
    static constexpr auto fields =
        std::tuple_cat(opening_fields<Cg>(), closing_fields<Cg>(condition_field<Cg>));
};

template <>
struct Schema<PipelinedCg> {
    static constexpr std::string_view name = "pipelined_cg";
    static constexpr std::string_view description = "Conjugate gradients that hide the sums over many ranks";
    static constexpr auto fields = solver_fields<PipelinedCg>();
};

template <>
struct Schema<Bicgstab> {
    static constexpr std::string_view name = "bicgstab";
    static constexpr std::string_view description = "Stabilised biconjugate gradients, for any square matrix";
    static constexpr auto fields = solver_fields<Bicgstab>();
};

template <>
struct Schema<Gmres> {
    static constexpr std::string_view name = "gmres";
    static constexpr std::string_view description = "Restarted GMRES, for any square matrix";
    static constexpr auto fields = std::tuple_cat(
        opening_fields<Gmres>(
            Field{"restart", &Gmres::restart, "Iterations between restarts", Range{.minimum = 1}},
            Field{"flexible", &Gmres::flexible, "Allow a preconditioner that varies, for twice the memory"}),
        closing_fields<Gmres>(condition_field<Gmres>, Field{"basis_precision", &Gmres::basis_precision,
                                                            "The precision of the basis"}));
};

template <>
struct Schema<Ir> {
    static constexpr std::string_view name = "ir";
    static constexpr std::string_view description =
        "Iterative refinement, whose preconditioner is the inner solver";
    static constexpr auto fields =
        solver_fields<Ir>(Field{"precision", &Ir::precision, "The precision of the inner solver"});
};

template <>
struct Schema<Minres> {
    static constexpr std::string_view name = "minres";
    static constexpr std::string_view description =
        "Minimal residuals, for any symmetric or Hermitian matrix";
    static constexpr auto fields = solver_fields<Minres>();
};

template <>
struct Schema<Cocg> {
    static constexpr std::string_view name = "cocg";
    static constexpr std::string_view description = "Conjugate orthogonal CG, for a complex symmetric matrix";
    static constexpr auto fields = solver_fields<Cocg>();
};

template <>
struct Schema<Cocr> {
    static constexpr std::string_view name = "cocr";
    static constexpr std::string_view description =
        "Conjugate orthogonal residuals, for a complex symmetric matrix";
    static constexpr auto fields = solver_fields<Cocr>();
};

template <>
struct Schema<Bicg> {
    static constexpr std::string_view name = "bicg";
    static constexpr std::string_view description =
        "Biconjugate gradients, for a square matrix with an adjoint";
    static constexpr auto fields = solver_fields<Bicg>();
};

template <>
struct Schema<Cgs> {
    static constexpr std::string_view name = "cgs";
    static constexpr std::string_view description = "Conjugate gradients squared, for any square matrix";
    static constexpr auto fields = solver_fields<Cgs>();
};

template <>
struct Schema<BicgstabL> {
    static constexpr std::string_view name = "bicgstabl";
    static constexpr std::string_view description =
        "BiCGSTAB(l), for a square matrix with complex eigenvalues";
    static constexpr auto fields = solver_fields<BicgstabL>(Field{
        "degree", &BicgstabL::degree, "The BiCG steps of an iteration", Range{.minimum = 1, .maximum = 8}});
};

template <>
struct Schema<Idr> {
    static constexpr std::string_view name = "idr";
    static constexpr std::string_view description = "Induced dimension reduction, for any square matrix";
    static constexpr auto fields =
        solver_fields<Idr>(Field{"shadow_vectors", &Idr::shadow_vectors, "The dimension of the shadow space",
                                 Range{.minimum = 1, .maximum = 16}});
};

template <>
struct Schema<Gcr> {
    static constexpr std::string_view name = "gcr";
    static constexpr std::string_view description = "Generalised conjugate residuals, for any square matrix";
    static constexpr auto fields = solver_fields<Gcr>(
        Field{"restart", &Gcr::restart, "Iterations between restarts", Range{.minimum = 1, .maximum = 1000}});
};

template <>
struct Schema<Chebyshev> {
    static constexpr std::string_view name = "chebyshev";
    static constexpr std::string_view description = "Chebyshev iteration, for real eigenvalues of one sign";
    static constexpr auto fields = solver_fields<Chebyshev>(
        Field{"min_eigenvalue", &Chebyshev::min_eigenvalue, "A lower bound for the preconditioned matrix",
              Range{}, "estimated"},
        Field{"max_eigenvalue", &Chebyshev::max_eigenvalue, "An upper bound for the preconditioned matrix",
              Range{}, "estimated"},
        Field{"estimation_steps", &Chebyshev::estimation_steps, "The most CG steps for estimating a bound",
              Range{.minimum = 1, .maximum = 10'000}});
};

template <>
struct Schema<Lsmr> {
    static constexpr std::string_view name = "lsmr";
    static constexpr std::string_view description = "Least squares, for a matrix of any shape";
    static constexpr std::tuple fields{
        stop_field<Lsmr>, values_field<Lsmr>, packing_field<Lsmr>,
        Field{"preconditioner", &Lsmr::preconditioner, "An approximate inverse of the normal matrix"},
        Field{"damping", &Lsmr::damping, "The weight of the solution's norm beside the residual's"}};
};

template <>
struct Choices<Coarsening> {
    static constexpr std::array names{Choice<Coarsening>{Coarsening::automatic, "automatic"},
                                      Choice<Coarsening>{Coarsening::classical, "classical"},
                                      Choice<Coarsening>{Coarsening::aggregation, "aggregation"},
                                      Choice<Coarsening>{Coarsening::plain_aggregation, "plain_aggregation"}};
};

template <>
struct Choices<Interpolation> {
    static constexpr std::array names{Choice<Interpolation>{Interpolation::automatic, "automatic"},
                                      Choice<Interpolation>{Interpolation::multipass, "multipass"},
                                      Choice<Interpolation>{Interpolation::extended, "extended"}};
};

template <>
struct Choices<Smoother> {
    static constexpr std::array names{Choice<Smoother>{Smoother::automatic, "automatic"},
                                      Choice<Smoother>{Smoother::chebyshev, "chebyshev"},
                                      Choice<Smoother>{Smoother::l1_jacobi, "l1_jacobi"},
                                      Choice<Smoother>{Smoother::gauss_seidel, "gauss_seidel"}};
};

template <>
struct Choices<Cycle> {
    static constexpr std::array names{Choice<Cycle>{Cycle::v, "v"}, Choice<Cycle>{Cycle::w, "w"},
                                      Choice<Cycle>{Cycle::k, "k"}};
};

template <>
struct Choices<Renewal> {
    static constexpr std::array names{Choice<Renewal>{Renewal::smoothers, "smoothers"},
                                      Choice<Renewal>{Renewal::coarse_matrices, "coarse_matrices"},
                                      Choice<Renewal>{Renewal::interpolation, "interpolation"},
                                      Choice<Renewal>{Renewal::everything, "everything"}};
};

template <>
struct Schema<Amg> {
    static constexpr std::string_view name = "amg";
    static constexpr std::string_view description =
        "Algebraic multigrid, for matrices from elliptic problems";
    static constexpr std::string_view chosen = "from the matrix";
    static constexpr std::tuple fields{
        stop_field<Amg>,
        near_nullspace_field<Amg>,
        block_size_field<Amg>,
        Field{"coarsening", &Amg::coarsening, "How coarse levels are made"},
        Field{"strength", &Amg::strength,
              "The share of a row's strongest connection from which one is strong", Range{.maximum = 1},
              chosen},
        Field{"aggressive_levels", &Amg::aggressive_levels,
              "Classical levels whose coarse points lie twice as far apart", Range{}, chosen},
        Field{"interpolation", &Amg::interpolation, "How an aggressive classical level interpolates"},
        Field{"interpolation_points", &Amg::interpolation_points,
              "The most coarse points for one classical interpolation", Range{.minimum = 1, .maximum = 8}},
        Field{"smoother", &Amg::smoother, "What damps the error that coarse levels cannot see"},
        Field{"sweeps", &Amg::sweeps, "Smoothing steps on each side of the coarse correction",
              Range{.minimum = 1, .maximum = 8}, chosen},
        Field{"cycle", &Amg::cycle, "How often coarse levels are visited"},
        Field{"coarsest_rows", &Amg::coarsest_rows, "The most rows of the coarsest level",
              Range{.minimum = 1}, chosen},
        Field{"max_levels", &Amg::max_levels, "The most levels", Range{.minimum = 1}},
        Field{"precision", &Amg::precision, "The precision of the stored levels"},
        values_field<Amg>,
        packing_field<Amg>,
        ordering_field<Amg>,
        scaling_field<Amg>,
        Field{"coarse_solver", &Amg::coarse_solver,
              "What stands in for the dense inverse of the coarsest level"},
        coordinates_field<Amg>,
        Field{"renewal", &Amg::renewal, "What a refresh computes again"}};
};

template <>
struct Schema<None> {
    static constexpr std::string_view name = "none";
    static constexpr std::string_view description = "No preconditioner";
    static constexpr std::tuple<> fields{};
};

template <>
struct Schema<Jacobi> {
    static constexpr std::string_view name = "jacobi";
    static constexpr std::string_view description = "Division by the diagonal";
    static constexpr std::tuple<> fields{};
};

}  // namespace hornbeam::detail
