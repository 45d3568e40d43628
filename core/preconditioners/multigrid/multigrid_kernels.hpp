#pragma once

#include "core/base/wide.hpp"
#include "core/distributed/ghost_nodes.hpp"
#include "core/matrix/csr/csr_kernels.hpp"
#include "core/matrix/sparse/graph.hpp"
#include "core/runtime/row_launcher.hpp"

namespace hornbeam::detail {

/// A mark on each entry of a level. The values from `strong` up rank the strong entries of a row.
struct Link {
    static constexpr std::uint8_t fixed = 0;  ///< With a node that is left to the smoother.
    static constexpr std::uint8_t weak = 1;
    static constexpr std::uint8_t self = 2;
    static constexpr std::uint8_t strong = 3;
    static constexpr int ranks = 250;
};

// A level may be one rank's rows. Kernels then write for those, and read arrays that go on through the
// ghosts.

/// The entry in one of the rank's own columns, or zero. Ghost columns may stand anywhere among those.
template <class T>
HB_KERNEL T own_entry(const BlockCsrView<const T>& a, Index row, Index column) {
    const Node* targets = a.graph.targets;
    for (Position low = a.graph.begin(row), high = a.graph.end(row); low < high;) {
        const Position middle = low + (high - low) / 2;
        Position k = middle;
        while (k < high && targets[k] >= a.graph.rows) ++k;
        if (k == high || targets[k] > column) {
            high = middle;
        } else if (targets[k] < column) {
            low = k + 1;
        } else {
            return a.values[k];
        }
    }
    return T{0};
}

/// Moves `cursor` along a row to one of the rank's `own` columns, or past its place. Returns whether it is
/// there.
HB_KERNEL inline bool seek_own_column(const Node* targets, Node own, Node column, Position& cursor,
                                      Position end) {
    while (cursor < end && (targets[cursor] < column || targets[cursor] >= own)) ++cursor;
    return cursor < end && targets[cursor] == column;
}

/// Which nodes go on to the next level.
struct Splitting {
    /// The depth of a node without strong links, which takes no coarse correction.
    static constexpr std::uint8_t apart = 3;

    const std::uint8_t* links;
    std::uint8_t* depth;  ///< The strong links from a node to the nearest coarse one.
    Node* coarse;         ///< A coarse node's number on the next level, and else −1.
};

class CoarseningKernels : public KernelSet<CoarseningKernels> {
public:
    /// Picks coarse nodes so that every other is within `distance` strong links of one. Returns this rank's
    /// count of them.
    [[nodiscard]] virtual Node split(Graph graph, int distance, Splitting splitting,
                                     const GhostNodes& neighbours) const = 0;
    /// Makes the marked nodes coarse, and leaves all others to the smoother. Returns their count.
    [[nodiscard]] virtual Node keep_marked(const std::uint8_t* marks, Index nodes,
                                           Splitting splitting) const = 0;
    /// After a split at distance 1, gives depth 2 to the coarse nodes that no other would join, where they
    /// can join an aggregate themselves. Numbers the others anew, and returns their count.
    [[nodiscard]] virtual Node drop_lone_roots(Graph graph, Splitting splitting,
                                               const GhostNodes& neighbours) const = 0;
    /// Gives each node of this depth the number of a neighbour of less, or −1 if it has none.
    virtual void join_aggregates(Graph graph, Splitting splitting, int depth) const = 0;
    /// The graph from nodes to their numbers.
    [[nodiscard]] virtual OwnedGraph aggregates(const Node* numbers, Size size) const = 0;
};

/// How much of a row its diagonal is.
enum class Dominance : std::uint8_t {
    ordinary,
    marked,    ///< Twice the rest.
    strong,    ///< Ten times the rest, so that the smoother solves the row by itself.
    complete,  ///< A Dirichlet or penalty row.
};

/// diag(left) · A · diag(right) has ones on its diagonal, or for l1 scaling rows of about unit length. Both
/// are zero for an empty row, and for a coarse row whose diagonal is only rounding: that of a singular part.
template <class T>
struct LevelScaling {
    T* left;
    Dominance* dominance;

    [[nodiscard]] HB_INLINE bool is_dominant(Index row) const { return dominance[row] >= Dominance::strong; }

    [[nodiscard]] HB_INLINE Real<T> right(Index row) const {
        if constexpr (is_complex<T>) return std::sqrt(squared(left[row]));
        return std::abs(real(left[row]));
    }

    /// What multiplies a vector on its way into the finest level, and out of it.
    [[nodiscard]] HB_INLINE T entering(Index row, bool adjoint) const {
        return adjoint ? T{right(row)} : left[row];
    }
    [[nodiscard]] HB_INLINE T leaving(Index row, bool adjoint) const {
        return adjoint ? conj(left[row]) : T{right(row)};
    }
};

/// A coarse diagonal under this share of its mass is rounding. Assembly leaves row sums of several epsilon,
/// all of one sign on a regular mesh. In single precision, smooth modes come too near that to allow for it.
template <class T>
inline constexpr Real<T> rounding_share = (std::is_same_v<Real<T>, float> ? 8 : 256) * epsilon<T>;

/// An interpolation, with a few entries in each row.
template <class T>
struct ShortRows {
    static constexpr int widest = 8;

    Node* columns = nullptr;
    T* weights = nullptr;
    /// If set, the pattern is given. Otherwise each row has room for `width` entries, and a length.
    const Position* starts = nullptr;
    int width = 0;
    std::uint8_t* lengths = nullptr;

    [[nodiscard]] HB_INLINE Index begin(Index row) const {
        return starts != nullptr ? starts[row] : row * width;
    }
    [[nodiscard]] HB_INLINE int length(Index row) const {
        return starts != nullptr ? static_cast<int>(starts[row + 1] - starts[row]) : lengths[row];
    }
};

enum class Pass {
    near,  ///< Nodes of depth 1 draw on their coarse neighbours. It also fills the rows that draw on none.
    far,   ///< Nodes of depth 2 draw on those of depth 1.
    extended,  ///< Every node draws on all its strong neighbours.
};

template <class T>
struct Interpolating {
    BlockCsrView<const T> a;
    LevelScaling<T> scaling;
    Splitting splitting;
    bool hermitian;
    /// What the near and far passes write, and a node reads of its fine neighbours.
    ShortRows<T> rough;
    /// The sum of a row's entries for the neighbours that its rough row drew on. Null without an extended
    /// pass.
    T* reach;
    /// Once it is known, the pattern of the interpolation stands in for `splitting.coarse`.
    Graph p;

    [[nodiscard]] HB_INLINE Node coarse_number(Index node) const {
        return splitting.coarse != nullptr ? splitting.coarse[node] : p.targets[p.begin(node)];
    }
};

/// When an entry whose sign is opposite to the diagonal's is strong.
struct Strength {
    double share;  ///< Of the largest such entry in its row.
    /// The most by which the share grows in a row that has entries of the diagonal's sign.
    double most_surcharge;
};

/// The most entries in a row of an InverseFactor.
inline constexpr int inverse_factor_width = 11;

template <class T>
class InterpolationKernels : public KernelSet<InterpolationKernels<T>> {
public:
    virtual void mark_classical_links(BlockCsrView<const T> a, LevelScaling<T> scaling, Strength strength,
                                      std::uint8_t* links) const = 0;
    /// Marks by a plain share in the scaled matrix, with ranks. Unless `by_sign`, it goes by the norms of the
    /// blocks.
    virtual void rank_links(BlockCsrView<const T> a, LevelScaling<T> scaling, double share, bool by_sign,
                            std::uint8_t* links) const = 0;

    virtual void interpolate(const Interpolating<T>& level, Pass pass, ShortRows<T> to) const = 0;
    /// One step of Jacobi on A · P = 0 for the fine rows of P, which are then truncated again.
    virtual void relax(const Interpolating<T>& level, ShortRows<T> from, ShortRows<T> to) const = 0;
    /// Returns the pattern, and allocates the values.
    [[nodiscard]] virtual OwnedGraph compress(ShortRows<T> from, Size size, Buffer<T>& values) const = 0;

    /// Factors each aggregate's rows of `vectors` as QR. Q goes to `tentative`, and R to `coarse_vectors`.
    virtual void factor_aggregates(MultiVectorView<const T> vectors, LevelScaling<T> scaling, Graph members,
                                   BlockCsrView<T> tentative, MultiVectorView<T> coarse_vectors) const = 0;
    /// With A · tentative in `p`, sets p ← tentative − weight · D⁻¹ · p. Weak entries that `filter` left out
    /// of the product are first added to the diagonal.
    virtual void smooth(BlockCsrView<const T> a, Filter filter, LevelScaling<T> scaling, Real<T> weight,
                        BlockCsrView<const T> tentative, BlockCsrView<T> p) const = 0;

    /// These two make an InverseFactor, for a Hermitian matrix with a unit diagonal.
    [[nodiscard]] virtual OwnedGraph inverse_factor_pattern(BlockCsrView<const T> a) const = 0;
    virtual void fill_inverse_factor(BlockCsrView<const T> a, BlockCsrView<T> factor) const = 0;
};

/// How far a sample of entries is from their mirror images, and from those conjugated, against their rows.
struct Asymmetry {
    double plain;
    double conjugated;

    [[nodiscard]] double least() const { return smaller(plain, conjugated); }
};

/// A matrix to be multiplied by diag(rows) and diag(columns), one of which may be inverted first.
template <class T>
struct ScaledMatrix {
    enum class Invert { neither, rows, columns };

    BlockCsrView<const T> matrix;
    /// Of the rows' level and the columns'. A level's own matrix takes `left` and `right`, an interpolation
    /// `right` twice, and a restriction `left` twice.
    LevelScaling<T> rows;
    LevelScaling<T> columns;
    Invert invert;
};

/// The six dot products of two Krylov steps, for each column: see CycleKernels::combine_steps.
template <class T>
struct StepDots {
    static constexpr int count = 6;

    ProductDots<T>* dots;
    Index columns;

    [[nodiscard]] HB_INLINE ProductDots<T>* operator[](int which) const { return dots + which * columns; }
};

/// How vectors enter and leave the cycle. A power of two brings each column's norm near 1.
template <class T>
struct CycleScale {
    LevelScaling<T> rows;
    bool adjoint;
    SquareSum* norms;
    /// A norm within 2 to this power of 1 is near enough, which saves a pass.
    int slack;

    [[nodiscard]] HB_INLINE int exponent(Index column) const {
        const int whole = norm_exponent(norms[column]);
        return whole < -slack || whole > slack ? whole : 0;
    }
};

/// The matrices here have blocks of one entry.
template <class T>
class CycleKernels : public KernelSet<CycleKernels<T>> {
public:
    [[nodiscard]] virtual Asymmetry asymmetry(BlockCsrView<const T> a) const = 0;

    /// Of the finest level. Returns the first row that cannot be scaled, or the number of rows.
    [[nodiscard]] virtual Index find_scaling(BlockCsrView<const T> a, bool l1,
                                             LevelScaling<T> scaling) const = 0;
    /// A row's `mass` is what its diagonal would be if nothing had cancelled in the Galerkin products.
    virtual void find_coarse_scaling(BlockCsrView<const T> a, bool l1, const Real<T>* mass,
                                     LevelScaling<T> scaling) const = 0;
    /// `fine_mass` is null for the finest level.
    virtual void restrict_mass(BlockCsrView<const T> r, LevelScaling<T> fine, const Real<T>* fine_mass,
                               Real<T>* mass) const = 0;

    // Where a function takes either precision, the other one must be the lower.

    /// These raise the flag for a value that is not finite.
    virtual void scale(const ScaledMatrix<T>& from, T* to, Flag::Raiser overflow) const = 0;
    virtual void scale(const ScaledMatrix<T>& from, OtherPrecision<T>* to, Flag::Raiser overflow) const = 0;

    /// The rows that have gone from dominant to ordinary, or from not dominant to complete.
    [[nodiscard]] virtual Index count_changed_rows(const Dominance* before, const Dominance* now,
                                                   Index rows) const = 0;
    /// The rows whose `weights` are more than 2^spread away from 2^exponent.
    [[nodiscard]] virtual Index count_outliers(const Real<T>* weights, Index rows, int exponent,
                                               int spread) const = 0;

    /// y ← diag(entering) · x, and this rank's part of the norms of that.
    virtual void enter(MultiVectorView<const T> x, CycleScale<T> scale, MultiVectorView<T> y) const = 0;
    virtual void enter(MultiVectorView<const T> x, CycleScale<T> scale,
                       MultiVectorView<OtherPrecision<T>> y) const = 0;
    /// The same y times the scale's power of two, in the columns where that is not 1.
    virtual void enter_again(MultiVectorView<const T> x, CycleScale<T> scale, MultiVectorView<T> y) const = 0;
    virtual void enter_again(MultiVectorView<const T> x, CycleScale<T> scale,
                             MultiVectorView<OtherPrecision<T>> y) const = 0;
    /// y ← diag(leaving) · x, with that power of two taken back.
    virtual void leave(MultiVectorView<const T> x, CycleScale<T> scale, MultiVectorView<T> y) const = 0;
    virtual void leave(MultiVectorView<const OtherPrecision<T>> x, CycleScale<T> scale,
                       MultiVectorView<T> y) const = 0;

    /// Noise, but for zeros in the dominant rows: the columns of Dirichlet rows may have been left in.
    virtual void start_lanczos(LevelScaling<T> scaling, Index first_row, MultiVectorView<T> vector) const = 0;
    /// Turns `previous` into Lanczos vector k + 1, from vector k and its product. It reads dots[k] and
    /// squares[k], and writes squares[k + 1].
    virtual void lanczos_step(const T* vector, const T* product, T* previous, Index rows, int k,
                              const ProductDots<T>* dots, ProductDots<T>* squares) const = 0;

    /// One sweep from x to y, for a matrix with a unit diagonal. A null x is zero.
    virtual void gauss_seidel(BlockCsrView<const T> a, bool forward, MultiVectorView<const T> b,
                              MultiVectorView<const T> x, MultiVectorView<T> y) const = 0;
    /// y ← inverse · x, with the inverse stored row by row.
    virtual void apply_inverse(const Wide<T>* inverse, bool adjoint, MultiVectorView<const T> x,
                               MultiVectorView<T> y) const = 0;

    /// r ← b − (dots[1] / dots[0]) · v
    virtual void first_step(StepDots<T> dots, MultiVectorView<const T> b, MultiVectorView<const T> v,
                            MultiVectorView<T> r) const = 0;
    /// Replaces `second` by the best combination of the two corrections. With test vectors t and products v,
    /// the dots are t₁·v₁, t₁·b, t₁·v₂, t₂·v₁, t₂·v₂ and t₂·r.
    virtual void combine_steps(StepDots<T> dots, MultiVectorView<const T> first,
                               MultiVectorView<T> second) const = 0;
};

}  // namespace hornbeam::detail
