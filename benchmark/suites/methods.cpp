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

SolverOptions jacobi_method(const std::string& method, Values values, Packing packing) {
    if (method == "cg") return Cg{.preconditioner = Jacobi{}, .values = values, .packing = packing};
    if (method == "bicgstab")
        return Bicgstab{.preconditioner = Jacobi{}, .values = values, .packing = packing};
    return Gmres{.preconditioner = Jacobi{}, .restart = gmres_restart, .values = values, .packing = packing};
}

}  // namespace hornbeam::bench
