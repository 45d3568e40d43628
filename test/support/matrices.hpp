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

    /// From 0 to count − 1, for a count below 2^32.
    Index below(Index count) {
        return static_cast<Index>((next() >> 32U) * static_cast<std::uint64_t>(count) >> 32U);
    }
    /// Real and imaginary parts from ±1 to ±4.
    Scalar small(bool complex) {
        const auto part = [](Index code) { return static_cast<double>(code < 4 ? code - 4 : code - 3); };
        const Index code = below(64);
        return {part(code % 8), complex ? part(code / 8) : 0.0};
    }

private:
    std::uint64_t next() {
        state_ += 0x9e3779b97f4a7c15U;
        const std::uint64_t once = (state_ ^ (state_ >> 31U)) * 6364136223846793005U;
        return (once ^ (once >> 29U)) * 6364136223846793005U;
    }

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
    /// Whether it stands for a layout in tests that are too slow to run on every family.
    bool is_typical = false;
};

std::vector<Family> families();
std::vector<Family> solvable_families();
std::vector<Family> typical(std::vector<Family> some);

}  // namespace hornbeam::test
