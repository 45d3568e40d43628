#include "core/matrix/csr/csr_kernels_impl.hpp"
#include "core/matrix/packed/fill_kernels_impl.hpp"
#include "cuda/balanced.cuh"
#include "cuda/band.cuh"
#include "cuda/fill.cuh"
#include "cuda/short_rows.cuh"
#include "cuda/slices.cuh"
#include "cuda/vendors.hpp"

namespace hornbeam::detail::cuda {
namespace {

/// Whether each row's columns strictly increase. cuSPARSE assumes that there are no duplicates, and in an
/// unsorted row it would take a sort to rule them out.
bool is_strictly_sorted(const Grid& on, Pattern a) {
    return a.entries == find_first(on, a.entries, [=] __device__(Index k) {
               return k > 0 && a.col_idxs[k] <= a.col_idxs[k - 1] && a.row_ptrs[a.row_of(k)] != k;
           });
}

template <class T>
class DeviceCsr final : public PortableCsr<Grid, T> {
public:
    using PortableCsr<Grid, T>::PortableCsr;

    [[nodiscard]] std::unique_ptr<Multiplier<T>> multiplier(CsrData<T> matrix,
                                                            Routine routine) const override {
        Device& device = this->on().device();
        if (ShortRowsMultiplier<T>::suits(device, matrix))
            return std::make_unique<ShortRowsMultiplier<T>>(device, matrix);
        std::unique_ptr<Multiplier<T>> own = std::make_unique<Balanced<T>>(device, matrix);
        if (routine == Routine::own || !is_strictly_sorted(this->on(), matrix.pattern)) return own;
        return device.vendors().sparse_multiplier(matrix, std::move(own));
    }
};

template <class T>
class DevicePacked final : public PortableFill<Grid, T> {
public:
    using PortableFill<Grid, T>::PortableFill;

    [[nodiscard]] BandProperties fill_band(CsrData<T> matrix, Diagonals diagonals,
                                           BandTarget<T> target) const override {
        return band_properties_of<T>(this->on().template total<BandSums>(
            matrix.pattern.size.rows,
            [=] __device__(Index row) { return fill_band_row(matrix, diagonals, target, row); }));
    }

    void multiply_band(const Band<T>& band, const Product<T>& product) const override {
        cuda::multiply_band(this->on().device(), band, product);
    }

    void multiply_slices(const Slices& slices, const T* values, const Product<T>& product) const override {
        cuda::multiply_slices(this->on().device(), slices, values, product);
    }
};

}  // namespace

void install_matrices(KernelTable& table, Device& device) {
    const Grid on(device);
    table.add<PortablePattern<Grid>>(on);
    table.add<PortableLayout<Grid>>(on);
    KernelTable::for_each_type([&]<class T>() {
        table.add<DeviceCsr<T>>(on);
        table.add<DevicePacked<T>>(on);
    });
}

}  // namespace hornbeam::detail::cuda
