#pragma once

// The choices that the options of several methods and preconditioners share.

namespace hornbeam {

/// When a solver looks for changes in the values of its matrix.
enum class Values {
    checked,     ///< In every solve, at the cost of a pass over them.
    on_refresh,  ///< Never: the caller promises to call refresh() or values_changed() after each change.
};

enum class Precision {
    single,   ///< float or std::complex<float>
    working,  ///< That of the matrix
};

/// A renumbering of the unknowns, which depends on the pattern alone.
enum class Ordering {
    natural,      ///< The caller's.
    rcm,          ///< Reverse Cuthill-McKee, which brings neighbours together. It is found on the host.
    amd,          ///< Approximate minimum degree, which keeps factors sparse. It is found on the host.
    multicolour,  ///< Unknowns that are not neighbours first, so that a triangular solve has few stages.
    /// Keeps the factors of a large mesh sparse, and is minimum degree where that gives sparser ones. It is
    /// found on the host's threads.
    nested_dissection,
};

enum class Scaling {
    none,
    equilibrate,  ///< Brings the largest entry of each row and column near 1, and keeps symmetry.
    /// Permutes rows to maximise the product of the diagonal entries, and scales so that those have magnitude
    /// 1 and no other entry is larger. It is found on the host, and does not keep symmetry.
    matching,
};

}  // namespace hornbeam
