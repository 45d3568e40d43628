#pragma once

#include "core/base/views.hpp"
#include "core/runtime/buffer.hpp"

namespace hornbeam::detail {

/// The row and column of each of a user's values, for any sparse format that has a view. The indices are in
/// range.
struct Entries {
    /// For COO (not `compressed`), `row_ptrs` holds the row indices.
    Pattern pattern;
    bool compressed = true;
    bool transposed = false;
    int block = 1;
    bool blocks_by_columns = false;
    /// For LDU, whose triplets are faces. The values are the lower ones, the diagonal, and the upper ones.
    bool has_faces = false;

    struct Place {
        Index row;
        Index column;
        /// The sign of column − row, counted in blocks.
        int side;
    };

    [[nodiscard]] HB_INLINE Index count() const {
        return has_faces ? 2 * pattern.entries + pattern.size.rows : pattern.entries * block * block;
    }

    [[nodiscard]] HB_KERNEL Place operator[](Index value) const {
        if (has_faces) {
            if (value < pattern.entries) return {pattern.col_idxs[value], pattern.row_ptrs[value], -1};
            const Index cell = value - pattern.entries;
            const Index face = cell - pattern.size.rows;
            return face < 0 ? Place{cell, cell, 0} : Place{pattern.row_ptrs[face], pattern.col_idxs[face], 1};
        }
        const Index entry = value / (block * block);
        return place(value, compressed ? pattern.row_of(entry) : pattern.row_ptrs[entry]);
    }

    /// For a value that lies in row `outer` of the pattern.
    [[nodiscard]] HB_KERNEL Place place(Index value, Index outer) const {
        const Index entry = block == 1 ? value : value / (block * block);
        const Index inner = pattern.col_idxs[entry];
        const int side = (inner > outer ? 1 : 0) - (inner < outer ? 1 : 0);
        if (transposed) return {inner, outer, -side};
        if (block == 1) return {outer, inner, side};
        const auto within = static_cast<int>(value - entry * block * block);
        const int slow = within / block;
        const int fast = within % block;
        return {outer * block + (blocks_by_columns ? fast : slow),
                inner * block + (blocks_by_columns ? slow : fast), side};
    }
};

/// For each entry of a CSR matrix, which of the user's values are summed into it, and in what order.
struct ValueMap {
    /// Positions in the user's values. A position of `count` + k stands for the mirror image of value k.
    Buffer<Index> sources;
    /// Where each entry's sources begin. Empty if every entry has exactly one source.
    Buffer<Index> firsts;
    Index count = 0;
    Index entries = 0;
    bool conjugates = false;

    [[nodiscard]] bool only_permutes() const { return firsts.size() == 0 && sources.size() == count; }
};

/// A user's values, in up to three arrays that count as one.
template <class R>
struct ValueParts {
    const R* arrays[3];
    Index starts[3];

    /// Real number `part` of a value that consists of 2^`shift` of them.
    [[nodiscard]] HB_INLINE R at(Index value, int shift, Index part) const {
        const bool is_second = value >= starts[1];
        const bool is_third = value >= starts[2];
        const Index start = is_third ? starts[2] : is_second ? starts[1] : 0;
        // Named, since g++ 12's sanitizer miscompiles a subscript of a conditional expression.
        const R* array = is_third ? arrays[2] : is_second ? arrays[1] : arrays[0];
        return array[((value - start) << shift) + part];
    }
};

/// The whole matrix as CSR, with sorted rows and no duplicates.
struct Compression {
    // These two count blocks, and the map counts values.
    Buffer<Index> row_ptrs;
    Buffer<Index> col_idxs;
    ValueMap map;
    int block = 1;
};

class EntryKernels : public KernelSet<EntryKernels> {
public:
    /// The position of the first of `count` indices that is outside [0, bound), or `count`.
    [[nodiscard]] virtual Index find_outside(Indices indices, Index count, Index bound) const = 0;
    /// The position and place of the first value on the given side of the diagonal. The position is count()
    /// if there is none.
    [[nodiscard]] virtual std::pair<Index, Entries::Place> find_on_side(Entries entries, int side) const = 0;

    [[nodiscard]] virtual Compression compress(Entries entries, Size size, bool mirrors) const = 0;
    /// The indices of the values.
    virtual void write(const Compression& from, NewIndices row_ptrs, NewIndices col_idxs) const = 0;

    virtual void gather(const ValueMap& map, ValueParts<float> from, float* to, bool complex) const = 0;
    virtual void gather(const ValueMap& map, ValueParts<double> from, double* to, bool complex) const = 0;
};

}  // namespace hornbeam::detail
