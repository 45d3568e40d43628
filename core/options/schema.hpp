#pragma once

// The field lists, from which JSON, validation and help are made. Every name here is in users' files, and so
// stays for good.

#include <array>

#include "core/options/field.hpp"

namespace hornbeam::detail {

template <>
struct Choices<RelativeTo> {
    static constexpr std::array names{Choice<RelativeTo>{RelativeTo::right_hand_side, "right_hand_side"},
                                      Choice<RelativeTo>{RelativeTo::initial_residual, "initial_residual"}};
};

template <>
struct Choices<Values> {
    static constexpr std::array names{Choice<Values>{Values::checked, "checked"},
                                      Choice<Values>{Values::on_refresh, "on_refresh"}};
};

template <>
struct Choices<Packing> {
    static constexpr std::array names{Choice<Packing>{Packing::automatic, "automatic"},
                                      Choice<Packing>{Packing::unmirrored, "unmirrored"},
                                      Choice<Packing>{Packing::none, "none"}};
};

template <>
struct Choices<Precision> {
    static constexpr std::array names{Choice<Precision>{Precision::single, "single"},
                                      Choice<Precision>{Precision::working, "working"}};
};

template <>
struct Schema<Stop> {
    static constexpr std::tuple fields{
        Field{"tolerance", &Stop::tolerance, "The relative residual to reach", Range{},
              "1e-8, or 1e-5 in single precision"},
        Field{"absolute_tolerance", &Stop::absolute_tolerance, "A residual norm that is small enough",
              Range{}, "0"},
        Field{"max_iterations", &Stop::max_iterations, "The most iterations for each right-hand side",
              Range{}, "10000"},
        Field{"time_limit", &Stop::time_limit, "The most seconds for a solve", Range{.may_be_infinite = true},
              "no limit"},
        Field{"relative_to", &Stop::relative_to, "The norm that the tolerance multiplies", Range{},
              "right_hand_side"},
        Field{"scale_rows", &Stop::scale_rows, "Divide each row by its largest entry in all norms", Range{},
              "false"},
        Field{"criterion", &Stop::criterion, "A function that can end the solve"}};
};

/// The fields of a solver, with its own in their place among those that all have.
template <class Options, class... Own>
constexpr auto solver_fields(Own... own) {
    return std::tuple{
        Field{"stop", &Options::stop, "When a solve ends"},
        Field{"preconditioner", &Options::preconditioner, "An approximate inverse of the matrix"},
        own...,
        Field{"values", &Options::values, "When to look for changes in the matrix's values"},
        Field{"packing", &Options::packing, "Which layouts the matrix may be copied into"},
        Field{"nullspace", &Options::nullspace, "Vectors that the matrix and its adjoint annihilate"},
        Field{"guess_history", &Options::guess_history, "Earlier solutions from which the guess is improved",
              Range{.maximum = 64}}};
}

template <class Options>
inline constexpr Field condition_field{"estimate_condition", &Options::estimate_condition,
                                       "Report the condition number of the preconditioned matrix"};

template <>
struct Schema<Cg> {
    static constexpr std::string_view name = "cg";
    static constexpr std::string_view description =
        "Conjugate gradients, for a definite symmetric or Hermitian matrix";
    static constexpr auto fields = std::tuple_cat(solver_fields<Cg>(), std::tuple{condition_field<Cg>});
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
        solver_fields<Gmres>(
            Field{"restart", &Gmres::restart, "Iterations between restarts", Range{.minimum = 1}},
            Field{"flexible", &Gmres::flexible, "Allow a preconditioner that varies, for twice the memory"}),
        std::tuple{condition_field<Gmres>,
                   Field{"basis_precision", &Gmres::basis_precision, "The precision of the basis"}});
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
        Field{"stop", &Lsmr::stop, "When a solve ends"},
        Field{"values", &Lsmr::values, "When to look for changes in the matrix's values"},
        Field{"packing", &Lsmr::packing, "Which layouts the matrix may be copied into"}};
};

template <>
struct Choices<Coarsening> {
    static constexpr std::array names{Choice<Coarsening>{Coarsening::automatic, "automatic"},
                                      Choice<Coarsening>{Coarsening::classical, "classical"},
                                      Choice<Coarsening>{Coarsening::aggregation, "aggregation"}};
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
struct Schema<Amg> {
    static constexpr std::string_view name = "amg";
    static constexpr std::string_view description =
        "Algebraic multigrid, for matrices from elliptic problems";
    static constexpr std::string_view chosen = "from the matrix";
    static constexpr std::tuple fields{
        Field{"stop", &Amg::stop, "When a solve ends"},
        Field{"near_nullspace", &Amg::near_nullspace, "Vectors that the matrix nearly annihilates"},
        Field{"block_size", &Amg::block_size, "The unknowns of a node", Range{.minimum = 1, .maximum = 32},
              chosen},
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
        Field{"coarsest_rows", &Amg::coarsest_rows, "The most rows of the level that is inverted",
              Range{.minimum = 1, .maximum = 2000}, chosen},
        Field{"max_levels", &Amg::max_levels, "The most levels", Range{.minimum = 1}},
        Field{"precision", &Amg::precision, "The precision of the stored levels"},
        Field{"values", &Amg::values, "When to look for changes in the matrix's values"},
        Field{"packing", &Amg::packing, "Which layouts the matrix may be copied into"}};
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
