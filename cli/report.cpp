#include "cli/report.hpp"

#include <fmt/core.h>

#include <nlohmann/json.hpp>
#include <sstream>

#include "hornbeam/json.hpp"

namespace hornbeam::cli {
namespace {

using Json = nlohmann::ordered_json;

std::string one_line(const Json& json) {
    return json.dump(-1, ' ', false, Json::error_handler_t::replace) + '\n';
}

Json outcome(const ColumnResult& result) {
    return {{"status", to_string(result.status)},
            {"iterations", result.iterations},
            {"relative_residual", result.relative_residual},
            {"initial_residual", result.initial_residual},
            {"final_residual", result.final_residual},
            {"message", result.message},
            {"warning", result.warning}};
}

Json describe(const Hierarchy& hierarchy) {
    Json levels = Json::array();
    for (const HierarchyLevel& level : hierarchy.levels) {
        levels.push_back({{"rows", level.rows},
                          {"nonzeros", level.nonzeros},
                          {"block_size", level.block_size},
                          {"ranks", level.ranks},
                          {"layout", to_string(level.layout)},
                          {"bytes", level.bytes},
                          {"setup_seconds", level.setup_seconds},
                          {"cycle_seconds", level.cycle_seconds}});
    }
    return {{"coarsening", to_string(hierarchy.coarsening)},
            {"smoother", to_string(hierarchy.smoother)},
            {"sweeps", hierarchy.sweeps},
            {"operator_complexity", hierarchy.operator_complexity},
            {"grid_complexity", hierarchy.grid_complexity},
            {"bytes", hierarchy.bytes},
            {"levels", levels}};
}

template <class T>
std::string line(std::string_view label, const T& value) {
    return fmt::format("{:<19}{}\n", label, value);
}

/// The chain of methods, such as "ir with gmres with jacobi".
std::string summarize(const Json& method) {
    if (method.is_string()) return method;
    const Json inner = method.value("preconditioner", Json("none"));
    return method.at("method").get<std::string>() + (inner == "none" ? "" : " with " + summarize(inner));
}

std::string in_words(const Determinant& determinant) {
    const std::complex<double> sign = determinant.sign;
    const std::string factor = sign.imag() != 0  ? fmt::format("({:.6g}{:+.6g}i) ", sign.real(), sign.imag())
                               : sign.real() < 0 ? "-"
                                                 : "";
    return fmt::format("{}exp({:.10g})", factor, determinant.log_abs);
}

std::string factor_lines(const Factors& factors) {
    if (factors.nonzeros == 0) return "";
    std::string figures =
        fmt::format("{} nonzeros, {} pivots replaced", factors.nonzeros, factors.replaced_pivots);
    if (factors.null_pivots > 0) figures += fmt::format(", {} null", factors.null_pivots);
    if (factors.shift > 0) figures += fmt::format(", diagonal shifted by {:g}", factors.shift);
    std::string text = line("factors", figures);
    if (factors.factorization) {
        const Json names = Json::parse(to_json(factors));
        text += line("factorization", fmt::format("{}, in {} precision", names.value("factorization", ""),
                                                  names.value("precision", "")));
    }
    if (factors.determinant) text += line("determinant", in_words(*factors.determinant));
    if (const auto& inertia = factors.inertia) {
        text += line("inertia", fmt::format("{} positive, {} negative, {} zero", inertia->positive,
                                            inertia->negative, inertia->zero));
    }
    return text;
}

std::string method_lines(const SolveReport& report) {
    const Json decision = Json::parse(to_json(report.decision));
    std::string text;
    for (const Json& attempt : decision.at("abandoned"))
        text +=
            line("left", summarize(attempt.at("solver")) + ": " + attempt.at("outcome").get<std::string>());
    text += line("solver", summarize(decision.at("solver")));
    if (report.is_automatic) text += line("chosen because", report.decision.reason);
    return text + factor_lines(report.factors);
}

}  // namespace

std::string as_utf8(std::string_view bytes) { return Json::parse(one_line(bytes)); }

std::string as_text(const SolveReport& report) {
    const SolveResult& result = report.result;
    std::string text = line("matrix", fmt::format("{}: {} x {}, {} nonzeros, {}{}", report.matrix,
                                                  report.size.rows, report.size.columns, report.nonzeros,
                                                  report.is_complex ? "complex " : "", report.precision));
    text += line("executor", report.executor.description());
    if (report.ranks > 1) text += line("ranks", report.ranks);
    text += method_lines(report);
    text += line("time",
                 fmt::format("{:.3g} s to set up, {:.3g} s to solve", report.setup_seconds, result.seconds));
    for (std::size_t j = 0; result.columns.size() > 1 && j < result.columns.size(); ++j) {
        const ColumnResult& column = result.columns[j];
        text += line(fmt::format("column {}", j + 1),
                     fmt::format("{}, iterations {}, relative residual {:.3e}", to_string(column.status),
                                 column.iterations, column.relative_residual));
    }
    text += line("status", to_string(result.status));
    text += line("iterations", result.iterations);
    text += line("relative residual", fmt::format("{:.3e}", result.relative_residual));
    if (result.condition_estimate)
        text += line("condition estimate", fmt::format("{:.3g}", *result.condition_estimate));
    if (!result.message.empty()) text += line("message", result.message);
    if (!result.warning.empty()) text += line("warning", result.warning);
    if (report.hierarchy && !report.hierarchy->levels.empty())
        text += (std::ostringstream() << '\n' << *report.hierarchy << '\n').str();
    if (!report.profile.sections().empty())
        text += (std::ostringstream() << '\n' << report.profile << '\n').str();
    return text;
}

std::string as_json(const SolveReport& report) {
    Json json = outcome(report.result);
    if (report.result.condition_estimate) json["condition_estimate"] = *report.result.condition_estimate;
    json["setup_seconds"] = report.setup_seconds;
    json["solve_seconds"] = report.result.seconds;
    json["executor"] = report.executor.name();
    json["device"] = report.executor.description();
    json["ranks"] = report.ranks;
    json.update(Json::parse(to_json(report.decision)));
    json["factors"] = Json::parse(to_json(report.factors));
    json["matrix"] = report.matrix;
    json["rows"] = report.size.rows;
    json["nonzeros"] = report.nonzeros;
    json["precision"] = report.precision;
    json["complex"] = report.is_complex;
    Json& each = json["right_hand_sides"] = Json::array();
    for (const ColumnResult& column : report.result.columns) each.push_back(outcome(column));
    if (report.hierarchy) json["hierarchy"] = describe(*report.hierarchy);
    for (const Section& section : report.profile.sections()) {
        json["profile"].push_back({{"path", section.path},
                                   {"calls", section.calls},
                                   {"seconds", section.seconds},
                                   {"kept_bytes", section.kept_bytes},
                                   {"peak_bytes", section.peak_bytes}});
    }
    return one_line(json);
}

std::string as_text(const InfoReport& report) {
    const MatrixFacts& facts = report.facts;
    std::string text = line("matrix", report.matrix);
    text += line("rows", facts.size.rows);
    text += line("columns", facts.size.columns);
    text += line("nonzeros", facts.nonzeros);
    text += line("values", fmt::format("{}{}", report.is_complex ? "complex" : "real",
                                       facts.non_finite_entries > 0
                                           ? fmt::format(", {} not finite", facts.non_finite_entries)
                                           : ""));
    text += line("Frobenius norm", fmt::format("{:.10e}", facts.frobenius_norm));
    text += line("symmetry",
                 fmt::format("{}{}", facts.symmetry, facts.symmetry_is_rounded ? ", to rounding" : ""));
    text +=
        line("diagonal", facts.zeros_on_diagonal > 0 ? fmt::format("has zeros: {}", facts.zeros_on_diagonal)
                                                     : std::string(facts.diagonal));
    text += line("executor", report.executor.description());
    return text + line("layout", fmt::format("{}, {} bytes read in a product", to_string(report.layout),
                                             report.packed_bytes));
}

std::string as_json(const InfoReport& report) {
    const MatrixFacts& facts = report.facts;
    return one_line({{"matrix", report.matrix},
                     {"rows", facts.size.rows},
                     {"columns", facts.size.columns},
                     {"nonzeros", facts.nonzeros},
                     {"complex", report.is_complex},
                     {"non_finite_entries", facts.non_finite_entries},
                     {"frobenius_norm", facts.frobenius_norm},
                     {"symmetry", facts.symmetry},
                     {"symmetry_is_rounded", facts.symmetry_is_rounded},
                     {"diagonal", facts.diagonal},
                     {"zeros_on_diagonal", facts.zeros_on_diagonal},
                     {"executor", report.executor.name()},
                     {"device", report.executor.description()},
                     {"layout", to_string(report.layout)},
                     {"packed_bytes", report.packed_bytes}});
}

std::string method_chain(const SolverOptions& options) {
    return summarize(Json::parse(to_json(Decision{options})).at("solver"));
}

std::string as_text(const EigenReport& report) {
    return line("matrix", fmt::format("{}, {} rows", report.matrix, report.size.rows)) +
           line("executor", report.executor.description()) +
           line("time", fmt::format("{:.3g} s", report.result.seconds)) +
           line("status", (std::ostringstream() << report.result).str());
}

std::string as_json(const EigenReport& report) {
    const EigenResult& result = report.result;
    Json pairs = Json::array();
    for (const Eigenvalue& pair : result.eigenvalues)
        pairs.push_back({{"value", pair.value},
                         {"relative_residual", pair.relative_residual},
                         {"converged", pair.converged}});
    return one_line({{"matrix", report.matrix},
                     {"rows", report.size.rows},
                     {"executor", report.executor.name()},
                     {"method", to_string(result.method)},
                     {"status", to_string(result.status)},
                     {"is_confirmed", result.is_confirmed},
                     {"iterations", result.iterations},
                     {"message", result.message},
                     {"seconds", result.seconds},
                     {"eigenvalues", pairs}});
}

}  // namespace hornbeam::cli
