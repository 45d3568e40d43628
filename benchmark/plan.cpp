#include "benchmark/plan.hpp"

#ifdef _OPENMP
#include <omp.h>
#endif

#include "benchmark/bandwidth.hpp"
#include "benchmark/peers/peers.hpp"
#include "benchmark/suites/suites.hpp"

namespace hornbeam::bench {
namespace {

struct Suite {
    std::string name;
    std::vector<std::string> gpu_problems;
    std::vector<std::string> cpu_problems;
};

std::vector<Suite> all_suites() {
    return {
        {"spmv",
         {"diffusion:256", "elasticity:80", "convection:200", "unstructured:200", "graph:200",
          "elasticity:20"},
         {"diffusion:128", "unstructured:100", "elasticity:40", "graph:100"}},
        {"step",
         {"diffusion:256", "elasticity:80", "unstructured:200", "diffusion:64", "diffusion:16",
          "convection:200", "convection:32"},
         {"diffusion:128", "unstructured:100", "elasticity:40", "diffusion:16", "convection:64"}},
        {"solve",
         {"poisson:256", "diffusion:256", "convection:200", "mesh:200", "elasticity:80", "diffusion:64"},
         {"poisson:100", "diffusion:100", "convection:100", "mesh:100", "elasticity:40"}},
        {"incomplete",
         {"diffusion:200", "convection:200", "mesh:128", "elasticity:40"},
         {"poisson:80", "diffusion:80", "convection:80", "mesh:64", "elasticity:24"}},
        {"direct",
         {"diffusion:80", "convection:64", "mesh:64", "elasticity:40"},
         {"diffusion:48", "convection:40", "mesh:40", "elasticity:20"}},
        {"timestep", {"diffusion:128", "elasticity:40"}, {"diffusion:64", "elasticity:20"}},
        {"sequence", {"poisson:100", "mesh:80"}, {"poisson:40", "mesh:32"}},
        {"breadth",
         {"diffusion:5", "diffusion:22", "diffusion:100"},
         {"diffusion:5", "diffusion:22", "diffusion:100"}},
        {"assembly", {"elasticity:80"}, {"elasticity:40"}},
        {"jacobian", {"diffusion:160"}, {"diffusion:64"}},
        {"gradient",
         {"diffusion:160", "convection:160", "mesh:128", "elasticity:50"},
         {"diffusion:64", "convection:64", "mesh:64", "elasticity:24"}},
        {"read", {"diffusion:100"}, {"diffusion:100"}},
    };
}

bool contains(const std::vector<std::string>& names, const std::string& name) {
    return std::ranges::find(names, name) != names.end();
}

/// Gives the peers and the checks the executor's threads and device.
void share_hardware([[maybe_unused]] const Executor& exec) {
#ifdef _OPENMP
    omp_set_num_threads(exec.threads());
#endif
    if constexpr (built_with_cuda) {
        if (exec.device()) select_device(exec);
    }
}

}  // namespace

std::vector<std::string> suite_names() {
    std::vector<std::string> names;
    for (const Suite& suite : all_suites()) names.push_back(suite.name);
    return names;
}

std::vector<PlannedProblem> make_plan(const Settings& settings, bool on_host) {
    const std::vector<std::string> chosen = expand_folders(settings.problems);
    std::vector<PlannedProblem> plan;
    for (const Suite& suite : all_suites()) {
        if (!contains(settings.suites, suite.name)) continue;
        const std::vector<std::string>& defaults = on_host ? suite.cpu_problems : suite.gpu_problems;
        for (const std::string& spec : chosen.empty() ? defaults : chosen) {
            auto planned = std::ranges::find(plan, spec, &PlannedProblem::spec);
            if (planned == plan.end()) planned = plan.insert(planned, {spec, {}});
            if (!contains(planned->suites, suite.name)) planned->suites.push_back(suite.name);
        }
    }
    return plan;
}

void run_plan(const Bench& bench, const std::vector<PlannedProblem>& plan) {
    share_hardware(bench.exec);
    const Settings& settings = bench.settings;
    const bool needs_copy = contains(settings.suites, "spmv") && !settings.products_only;
    const bool needs_bus = contains(settings.suites, "timestep") && bench.exec.device();
    const double copy_bandwidth = needs_copy ? measure_copy_bandwidth(bench) : 0;
    const double bus_bandwidth = needs_bus ? measure_bus_bandwidth(bench) : 0;

    for (const PlannedProblem& planned : plan) {
        bench.exec.release_memory();
        bench.report.attempt({"", planned.spec}, "", [&] {
            const AnyProblem problem = load_problem(bench.exec, planned.spec);
            for (const std::string& suite : planned.suites) {
                bench.report.attempt({suite, planned.spec}, "", [&] {
                    if (suite == "spmv") run_spmv(bench, problem, copy_bandwidth);
                    if (suite == "step") run_step(bench, problem);
                    if (suite == "solve" || suite == "incomplete") run_solve(bench, problem, suite);
                    if (suite == "direct") run_direct(bench, problem);
                    if (suite == "timestep") run_timestep(bench, problem, bus_bandwidth);
                    if (suite == "sequence") run_sequence(bench, problem);
                    if (suite == "breadth") run_breadth(bench, problem);
                    if (suite == "assembly") run_assembly(bench, problem);
                    if (suite == "jacobian") run_jacobian(bench, problem, {suite, planned.spec});
                    if (suite == "gradient") run_gradient(bench, problem);
                    if (suite == "read") run_read(bench, problem);
                });
            }
        });
    }
}

}  // namespace hornbeam::bench
