#pragma once

#include <memory>

#include "hornbeam/csr.hpp"

namespace hornbeam {

namespace detail {
struct Assembly;
template <class T>
class Constraints;
}  // namespace detail

/// In the indices of triplets and elements, one below `base` stands for a constrained unknown, as does −1
/// cast to an unsigned type. The values in its row and column are skipped.
struct TripletOptions {
    /// What the first unknown is called: 0, or 1 as in Fortran.
    int base = 0;
};

struct ElementOptions {
    /// What the first node and the first offset are called.
    int base = 0;
    /// The unknowns of a node. They are numbered together, in the matrix and in an element.
    Index block_size = 1;
    /// Of the values within an element's matrix.
    Order order = Order::row_major;
};

/// Adds up element values into a matrix or a vector, on one executor. Each sum is taken in the order of the
/// values, so every executor gives the same bits. A handle: copies share the analysis, and so may threads.
///
/// Arguments from another executor travel there and back. On CUDA, a call whose arguments are all there may
/// only be queued.
class Assembler {
public:
    [[nodiscard]] const Executor& executor() const;
    [[nodiscard]] Size size() const;
    [[nodiscard]] Index nonzeros() const;

    /// How many values assemble() takes for a matrix, and for each column of a vector.
    [[nodiscard]] Index matrix_value_count() const;
    [[nodiscard]] Index vector_value_count() const;

    /// A new matrix of zeros. All that one assembler makes share their pattern, which counts from 0 and has
    /// sorted rows. A square one has its whole diagonal.
    template <Value V>
    [[nodiscard]] Csr<V> make_matrix() const;

    /// Overwrites the values of `matrix`, which make_matrix() made. `values` has one for each triplet, or
    /// each element's square matrix in turn. Throws InvalidInput for another matrix or another count.
    template <Value V>
    void assemble(const Array<V>& values, const Csr<V>& matrix) const;

    /// Overwrites `vector`. A column of `values` has each element's vector in turn. Throws InvalidInput for
    /// other shapes, and Unsupported for triplets.
    template <Value V>
    void assemble(const Dense<V>& values, const Dense<V>& vector) const;

private:
    friend detail::Access;
    explicit Assembler(std::shared_ptr<const detail::Assembly> assembly) : assembly_(std::move(assembly)) {}

    std::shared_ptr<const detail::Assembly> assembly_;
};

// These three build the pattern on `exec`. The indices may live anywhere, and are not needed afterwards. They
// throw InvalidInput, with the place, for an index out of range, and Unsupported past 2^31 − 1 rows or
// columns, or 2^32 − 1 values and rows together.

/// For triplets in any order.
Assembler triplet_assembler(const Executor& exec, Size size, const IndexArray& row_idxs,
                            const IndexArray& col_idxs, TripletOptions options = {});

/// For elements of one size. `connectivity` lists the nodes of each in turn.
Assembler element_assembler(const Executor& exec, Index nodes, const IndexArray& connectivity,
                            Index nodes_per_element, ElementOptions options = {});

/// For elements of mixed sizes. `offsets` says where each begins in `connectivity`, and where the last ends.
Assembler element_assembler(const Executor& exec, Index nodes, const IndexArray& connectivity,
                            const IndexArray& offsets, ElementOptions options = {});

struct DirichletOptions {
    /// What the first unknown is called.
    int base = 0;
};

/// Prescribes the values of some unknowns, and keeps a symmetric matrix symmetric. It works where the matrix
/// lives. A handle: copies are one condition.
///
/// The matrix keeps what is eliminated from it until it gets new values, so several conditions may share it.
/// Each that is eliminated is applied once to each b, in any order. Of an unknown that several list, the
/// value of the first to be eliminated counts. Making one counts as a write to the matrix, for other threads.
template <Value V>
class Dirichlet {
public:
    /// Analyses the pattern of `matrix`, which it shares. Of an unknown that is listed twice, the first value
    /// counts. Throws InvalidInput for one that is out of range, or whose row has no diagonal entry.
    Dirichlet(const Csr<V>& matrix, const IndexArray& unknowns, DirichletOptions options = {});

    /// Clears the rows and columns of those unknowns, and remembers what they held. The diagonal stays, or
    /// becomes 1 where it is zero. Call it after each assembly; calling it again does no harm.
    void eliminate() const;

    /// Puts back what all conditions have eliminated from the matrix, so that its values can be changed in
    /// place. Throws InvalidInput if they have been already.
    void restore() const;

    /// Turns a freshly assembled `b` into the right-hand side that gives the unknowns these values, a row for
    /// each in the order of the list. Throws InvalidInput, and leaves `b` alone, for other shapes, for the
    /// `b` that it was last applied to, without an eliminate() since the matrix got its values, and if those
    /// were scaled or changed in part after it.
    void apply(const Dense<V>& values, const Dense<V>& b) const;

private:
    friend detail::Access;
    explicit Dirichlet(std::shared_ptr<detail::Constraints<detail::Native<V>>> constraints)
        : constraints_(std::move(constraints)) {}

    std::shared_ptr<detail::Constraints<detail::Native<V>>> constraints_;
};

}  // namespace hornbeam
