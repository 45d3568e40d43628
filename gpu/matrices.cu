#include "core/matrix/csr/csr_kernels_impl.hpp"
#include "core/matrix/packed/fill_kernels_impl.hpp"
#include "gpu/balanced.cuh"
#include "gpu/band.cuh"
#include "gpu/fill.cuh"
#include "gpu/slices.cuh"
#include "gpu/whole_rows.cuh"
#ifndef HB_OPENCL
#include "cuda/vendors.hpp"
#endif

namespace hornbeam::detail::HB_GPU {
namespace {

#ifdef HB_OPENCL

template <class T>
auto vendors_multiplier(const Grid& /*on*/, CsrData<T> /*matrix*/, std::unique_ptr<Multiplier<T>> own) {
    return own;
}

#else

/// Whether each row's columns strictly increase. cuSPARSE assumes that there are no duplicates, and in an
/// unsorted row it would take a sort to rule them out.
bool is_strictly_sorted(const Grid& on, Pattern a) {
    return a.entries == find_first(on, a.entries, [=] __device__(Index k) {
               return k > 0 && a.col_idxs[k] <= a.col_idxs[k - 1] && a.row_ptrs[a.row_of(k)] != k;
           });
}

template <class T>
auto vendors_multiplier(const Grid& on, CsrData<T> matrix, std::unique_ptr<Multiplier<T>> own) {
    if (!is_strictly_sorted(on, matrix.pattern)) return own;
    return on.device().vendors().sparse_multiplier(matrix, std::move(own));
}

#endif

template <class T>
class DeviceCsr final : public PortableCsr<Grid, T> {
public:
    using PortableCsr<Grid, T>::PortableCsr;

    [[nodiscard]] std::unique_ptr<Multiplier<T>> multiplier(CsrData<T> matrix,
                                                            Routine routine) const override {
        Device& device = this->on().device();
        std::unique_ptr<WholeRows<T>> whole = WholeRows<T>::make(device, matrix);
        if (whole && whole->has_short_rows()) return whole;
        std::unique_ptr<Multiplier<T>> own = std::move(whole);
        if (!own) own = std::make_unique<Balanced<T>>(device, matrix);
        if (routine == Routine::own) return own;
        return vendors_multiplier(this->on(), matrix, std::move(own));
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
        HB_GPU::multiply_band(this->on().device(), band, product);
    }

    void multiply_slices(const Slices& slices, const T* values, const Product<T>& product) const override {
        HB_GPU::multiply_slices(this->on().device(), slices, values, product);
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

}  // namespace hornbeam::detail::HB_GPU
