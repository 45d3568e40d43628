#pragma once

#include "core/batch/batch_kernels.hpp"
#include "core/matrix/sparse/host_matrix.hpp"

namespace hornbeam::detail {

/// Copies host arrays to an executor, and keeps them there.
class UploadedArrays {
public:
    template <class Element>
    const Element* add(Backend& backend, const std::vector<Element>& elements) {
        const auto buffer = std::make_shared<Buffer<Element>>(backend, elements);
        held_.push_back(buffer);
        return buffer->data();
    }

private:
    std::vector<std::shared_ptr<void>> held_;
};

/// The pattern that a batch shares, on the host, in the caller's order of entries.
struct BatchPattern {
    static constexpr Index most_rows = 16'384;

    /// Throws InvalidInput unless the arrays are valid, and Unsupported if they are too large.
    BatchPattern(const IndexArray& row_ptrs, const IndexArray& col_idxs, int base);

    [[nodiscard]] int rows() const { return distinct.rows(); }
    [[nodiscard]] int entries() const { return starts.back(); }

    std::vector<int> starts;
    std::vector<BatchColumn> columns;
    /// With sorted rows and no duplicates.
    HostGraph distinct;
};

SlicedView slice_pattern(const BatchPattern& pattern, int slice_rows, Backend& backend,
                         UploadedArrays& arrays);

}  // namespace hornbeam::detail
