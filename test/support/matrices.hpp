#pragma once

// Seeded inputs. Their entries are small integers, so a product is exact in every type and in any order.

#include <cstdint>
#include <string>
#include <vector>

#include "test/support/model.hpp"

namespace hornbeam::test {

/// Gives the same numbers with every standard library.
class Random {
public:
    explicit Random(std::uint64_t seed) : state_(seed) {}

    /// From 0 to count − 1.
    Index below(Index count);
    /// Real and imaginary parts from ±1 to ±4.
    Scalar small(bool complex);

private:
    std::uint64_t state_;
};

Block random_block(Size size, bool complex = false, std::uint64_t seed = 1);

/// Stores what is not zero.
Matrix from_rows(const std::vector<std::vector<Scalar>>& rows);

/// (−1, centre, −1). A centre of 2 gives a Laplacian, on which solves take many iterations.
Matrix tridiagonal(Index rows, double centre);

/// The system on which most small cases are stated: t x = b.
namespace small {
inline Matrix t() { return tridiagonal(3, 4); }
inline Block b() { return {2, 4, 10}; }
inline Block x() { return {1, 2, 3}; }
}  // namespace small

enum class Symmetry { general, symmetric, hermitian };

/// A 7-point grid of exactly `rows` nodes with a dominant diagonal, and so definite if it is Hermitian.
Matrix grid(Index rows, bool complex = false, Symmetry symmetry = Symmetry::hermitian);

/// Matrices of one structure, at any size from one row up.
struct Family {
    enum class Kind {
        definite,    ///< Hermitian, with a dominant diagonal.
        dominant,    ///< Square, with a dominant diagonal.
        unsolvable,  ///< Singular or rectangular.
    };

    std::string name;
    Kind kind;
    Matrix (*make)(Index size, bool complex);
};

std::vector<Family> families();
std::vector<Family> solvable_families();

}  // namespace hornbeam::test
