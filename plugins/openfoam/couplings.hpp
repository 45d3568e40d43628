#pragma once

#include <lduMatrix.H>

#include <vector>

namespace hornbeam::plugin {

/// The entries of this rank's rows that coupled patches add, as triplets in global numbers.
struct Couplings {
    std::vector<Foam::label> rows;
    std::vector<Foam::label> columns;
    std::vector<Foam::scalar> values;
    /// The type of a patch whose entries are not known, and so are missing.
    Foam::word unknown_patch;
};

/// Knows processor, cyclic and AMI patches. It is collective. `first_row` is the global number of cell 0.
Couplings couplings_of(const Foam::lduMatrix::solver& system, Foam::label first_row,
                       Foam::direction component);

}  // namespace hornbeam::plugin
