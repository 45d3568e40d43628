#include "benchmark/suites/suites.hpp"

namespace hornbeam::bench {

const Problem<double>& real_problem(const AnyProblem& problem) {
    if (const auto* real = std::get_if<Problem<double>>(&problem)) return *real;
    throw Skipped("this suite takes only real matrices");
}

std::vector<std::string> methods_for(const Settings& settings, const Csr<double>& matrix,
                                     const std::vector<int>& diagonal) {
    if (!settings.methods.empty()) return settings.methods;
    if (suits_cg(matrix, diagonal)) return {"cg"};
    return {"bicgstab", "gmres"};
}

SolverOptions make_method(const std::string& method, const Preconditioner& preconditioner, Values values,
                          Packing packing) {
    if (method == "cg") return Cg{.preconditioner = preconditioner, .values = values, .packing = packing};
    if (method == "bicgstab")
        return Bicgstab{.preconditioner = preconditioner, .values = values, .packing = packing};
    return Gmres{
        .preconditioner = preconditioner, .restart = gmres_restart, .values = values, .packing = packing};
}

}  // namespace hornbeam::bench
