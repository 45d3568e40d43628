#pragma once

#include <optional>

#include "core/matrix/csr/csr_kernels.hpp"
#include "core/matrix/packed/layouts.hpp"
#include "core/runtime/buffer.hpp"

namespace hornbeam::detail {

/// A backend's parameters for choosing and building a layout.
struct LayoutPreferences {
    int slice_rows;
    /// With fewer entries than this, a second launch for a remainder costs more than a layout gains.
    Index fewest_entries_with_remainder;
    /// Slicing is rejected if the lane steps, idle ones included, exceed this multiple of the entries.
    double most_lane_waste;
};

/// The row for sample number `sample`: one from each of `count` equal ranges, at a hashed offset that avoids
/// aliasing with a regular grid.
HB_INLINE Index sampled_row(Index rows, Index count, Index sample) {
    const Index first = sample * rows / count;
    return first + static_cast<Index>(mix(0, sample) % ((sample + 1) * rows / count - first));
}

struct LaneOrder {
    Buffer<Lane> lanes;
    Buffer<Index> starts;
    Index entries = 0;
    Index lane_steps = 0;  ///< The entries, and the steps in which a lane idles.
};

struct Pages {
    Buffer<std::int32_t> table;
    bool reach_all;  ///< Whether they hold every column of the rows that are short enough for slices.
};

struct Dictionary {
    Buffer<std::int32_t> offsets;
    Buffer<std::uint16_t> codes;
};

/// The entries that a selection leaves out, as CSR over the rows that have any.
struct RemainderPattern {
    Buffer<Index> row_ids;
    Buffer<Index> row_ptrs;
    Buffer<std::int32_t> col_idxs;
    Buffer<Index> sources;  ///< Where each entry stands in the whole matrix.
};

/// The packing kernels that depend only on the sparsity pattern.
class LayoutKernels : public KernelSet<LayoutKernels> {
public:
    [[nodiscard]] virtual LayoutPreferences preferences() const = 0;

    /// For each of `count` sampled rows, `1 + width` numbers: its length, then column − row for its entries.
    /// A row longer than `width` has the length −1.
    [[nodiscard]] virtual std::vector<std::int32_t> sample(Pattern a, Index count, Index width) const = 0;

    /// Gives each window the lowest pages that its rows refer to.
    [[nodiscard]] virtual Pages choose_pages(Pattern a, Index longest_row) const = 0;

    [[nodiscard]] virtual LaneOrder order_lanes(Pattern a, Selection selection) const = 0;

    /// Writes `codes` if the slices are windowed, and `columns` otherwise.
    virtual void write_columns(Pattern a, Selection selection, Slices slices, std::int32_t* columns,
                               std::uint16_t* codes) const = 0;

    /// Empty if the rows have too many patterns to gain from a dictionary.
    [[nodiscard]] virtual std::optional<Dictionary> find_patterns(Pattern a, Slices slices) const = 0;

    [[nodiscard]] virtual RemainderPattern remainder_pattern(Pattern a, Selection selection) const = 0;
};

/// What fill_band() found out about the matrix.
struct BandProperties {
    bool symmetric;
    bool hermitian;
    Index strays;  ///< Entries on no chosen diagonal.
};

/// Where fill_band() stores the diagonals: those from `first` on, `stride` apart. If `values` is null, it
/// only inspects.
template <class T>
struct BandTarget {
    T* values = nullptr;
    Index stride = 0;
    int first = 0;
    bool compare_triangles = true;
};

/// The packing kernels that run again whenever values change, and SpMV for the packed layouts.
template <class T>
class PackedKernels : public KernelSet<PackedKernels<T>> {
public:
    /// False if a sample of entries shows that the band is neither symmetric nor Hermitian.
    [[nodiscard]] virtual bool may_be_mirrored(CsrData<T> matrix, Diagonals diagonals) const = 0;
    [[nodiscard]] virtual BandProperties fill_band(CsrData<T> matrix, Diagonals diagonals,
                                                   BandTarget<T> target) const = 0;
    virtual void fill_slices(CsrData<T> matrix, Selection selection, Slices slices, T* values) const = 0;

    /// These also store the fused dot products, if `product.dots` is set.
    virtual void multiply_band(const Band<T>& band, const Product<T>& product) const = 0;
    virtual void multiply_slices(const Slices& slices, const T* values, const Product<T>& product) const = 0;
};

}  // namespace hornbeam::detail
