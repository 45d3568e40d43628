#include "core/matrix/dense/dense_kernels_impl.hpp"
#include "omp/install.hpp"

namespace hornbeam::detail::omp {
namespace {

template <class T>
class ParallelDense final : public PortableDense<Parallel, T> {
public:
    ParallelDense(const Parallel& on, const frontal::TileKernels<T>& tiles)
        : PortableDense<Parallel, T>(on), on_(on), tiles_(tiles) {}

    void product(T alpha, Strided<const T> a, Strided<const T> x, T beta, Strided<T> y) const override {
        const Index row_tiles = divide_up(y.size.rows, tile_rows);
        const bool shared = a.size.rows * a.size.columns * y.size.columns >= Threads::least_shared_entries;
        if (a.strides.row == 1 && y.strides.row == 1 && y.size.columns > 2 && a.size.columns > 0)
            return multiply_block(alpha, a, x, beta, y, shared);
        if (a.strides.row == 1) {
            // Reuse the basis kernel: the columns of a are the basis, and each pair of columns of x gives the
            // coefficients.
            const Index column_pairs = divide_up(y.size.columns, 2);
            std::vector<Pair<T>> pairs(column_pairs * a.size.columns);
            for (Index j = 0; j < y.size.columns; ++j) {
                for (Index k = 0; k < a.size.columns; ++k)
                    pairs[j / 2 * a.size.columns + k][static_cast<int>(j % 2)] = x(k, j);
            }
            on_.threads().share(row_tiles * column_pairs, shared, [&](Index first, Index last) {
                for (Index task = first; task < last; ++task) {
                    const Index pair = task % column_pairs;
                    const BasisView<T> basis{a.data, a.strides.column, a.size.columns,
                                             pairs.data() + pair * a.size.columns};
                    combine_into(basis, alpha, beta, y, task / column_pairs * tile_rows, 2 * pair);
                }
            });
            return;
        }
        on_.threads().share(y.size.rows * y.size.columns, shared, [&](Index first, Index last) {
            for (Index task = first; task < last; ++task) {
                const Index i = task / y.size.columns;
                const Index j = task % y.size.columns;
                LaneSums<Sums<T, 1>> sum;
                sum.add_rows(0, a.size.columns, [&](Index k) { return Sums<T, 1>{a(i, k) * x(k, j)}; });
                store_scaled(y(i, j), alpha, sum.total()[0], beta);
            }
        });
    }

    /// Each segment adds up (aᴴb)ᵀ = bᵀ · conj(a) over its panels of rows, from a transposed copy of b's.
    void inner_products(MultiVectorView<const T> a, MultiVectorView<const T> b,
                        MultiVectorView<T> result) const override {
        constexpr Index most_parts = 64;
        const Index rows = a.size.rows;
        const Index width = b.size.columns;
        const Index area = width * a.size.columns;
        const Segments segments(
            rows, round_up(std::max(divide_up(rows, most_parts), tile_rows), frontal::panel_width));
        const Index room = area + width * frontal::panel_width;
        std::vector<T> parts(segments.count() * room);
        on_.threads().share(
            segments.count(), rows * area >= Threads::least_shared_entries, [&](Index first, Index last) {
                for (Index s = first; s < last; ++s) {
                    const MultiVectorView<T> sum{parts.data() + s * room, {width, a.size.columns}, width};
                    for (Index row = segments.begin(s); row < segments.begin(s + 1);
                         row += frontal::panel_width) {
                        const Index depth = smaller(frontal::panel_width, rows - row);
                        const MultiVectorView<T> panel{sum.data + area, {width, depth}, width};
                        for (Index j = 0; j < width; ++j) {
                            for (Index k = 0; k < depth; ++k) panel(j, k) = b(row + k, j);
                        }
                        tiles_.subtract_product({.c = sum,
                                                 .a = panel,
                                                 .b = {&a(row, 0), {a.size.columns, depth}, {a.stride, 1}},
                                                 .conjugates_b = true,
                                                 .diagonal = a.size.columns});
                    }
                }
            });
        for (Index k = 0; k < area; ++k) {
            T total{0};
            for (Index s = 0; s < segments.count(); ++s) total -= parts[s * room + k];
            result(k / width, k % width) = total;
        }
    }

    [[nodiscard]] std::uint64_t fingerprint(const T* values, Index count) const override {
        return on_.fingerprint<Real<T>>(values, is_complex<T> ? 2 * count : count, 0);
    }

private:
    /// By the kernel of the direct solver, which subtracts.
    void multiply_block(T alpha, Strided<const T> a, Strided<const T> x, T beta, Strided<T> y,
                        bool shared) const {
        const Index rows = y.size.rows;
        const Index columns = y.size.columns;
        const Index depth = a.size.columns;
        std::vector<T> factors(columns * depth);
        for (Index k = 0; k < depth * columns; ++k) factors[k] = -alpha * x(k / columns, k % columns);
        if (!(beta == T{0}) && !(beta == T{1})) this->update(beta, y, T{0}, y);
        on_.threads().share(divide_up(rows, frontal::tile_height), shared, [&](Index first, Index last) {
            for (Index tile = first; tile < last; ++tile) {
                const Index row = tile * frontal::tile_height;
                const Index height = smaller(frontal::tile_height, rows - row);
                tiles_.subtract_product({.c = {&y(row, 0), {height, columns}, y.strides.column},
                                         .a = {&a(row, 0), {height, depth}, a.strides.column},
                                         .b = {factors.data(), {columns, depth}, {1, columns}},
                                         .overwrites = beta == T{0},
                                         .diagonal = columns});
            }
        });
    }

    void combine_into(const BasisView<T>& basis, T alpha, T beta, Strided<T> y, Index first_row,
                      Index first_column) const {
        std::array<std::array<T, tile_rows>, 2> tile;
        const Index count = smaller(tile_rows, y.size.rows - first_row);
        on_.simd<T>().combine(basis, first_row, count, tile[0].data(), tile[1].data());
        for (Index j = first_column; j < smaller(first_column + 2, y.size.columns); ++j) {
            for (Index i = 0; i < count; ++i)
                store_scaled(y(first_row + i, j), alpha, tile[j - first_column][i], beta);
        }
    }

    Parallel on_;
    frontal::TileKernels<T> tiles_;
};

}  // namespace

void install_dense(KernelTable& table, const Parallel& on, const TileTable& tiles) {
    KernelTable::for_each_type(
        [&]<class T>() { table.add<ParallelDense<T>>(on, std::get<frontal::TileKernels<T>>(tiles)); });
}

}  // namespace hornbeam::detail::omp
