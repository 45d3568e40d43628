#pragma once

#include <string>

#include "cli/matrix_facts.hpp"
#include "hornbeam/eigenvalues.hpp"
#include "hornbeam/solver.hpp"

namespace hornbeam::cli {

struct SolveReport {
    std::string matrix;
    Size size;
    Index nonzeros = 0;
    std::string precision;
    bool is_complex = false;
    Executor executor;
    int ranks = 1;
    bool is_automatic = false;
    Decision decision;
    Factors factors;
    double setup_seconds = 0;
    SolveResult result;
    std::optional<Hierarchy> hierarchy;
    Profile profile;  ///< Empty unless it was asked for.
};

struct EigenReport {
    std::string matrix;
    Size size;
    Executor executor;
    EigenResult result;
};

struct InfoReport {
    std::string matrix;
    bool is_complex = false;
    MatrixFacts facts;
    Executor executor;
    Layout layout = Layout::csr;
    Index packed_bytes = 0;
};

/// A byte that is not UTF-8 becomes U+FFFD.
std::string as_utf8(std::string_view bytes);

/// Such as "cg with amg".
std::string method_chain(const SolverOptions& options);

/// Lines for people.
std::string as_text(const EigenReport& report);
std::string as_text(const SolveReport& report);
std::string as_text(const InfoReport& report);

/// One line. A number that is not finite becomes null, and a byte that is not UTF-8 becomes U+FFFD.
std::string as_json(const EigenReport& report);
std::string as_json(const SolveReport& report);
std::string as_json(const InfoReport& report);

}  // namespace hornbeam::cli
