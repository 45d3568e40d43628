#include <bit>

#include "core/matrix/dense/dense_kernels_impl.hpp"
#include "cuda/vendors.hpp"
#include "gpu/launcher.cuh"

namespace hornbeam::detail::cuda {
namespace {

template <class T>
class DeviceDense final : public PortableDense<Grid, T> {
public:
    explicit DeviceDense(Device& device) : PortableDense<Grid, T>(Grid(device)), device_(device) {}

    /// Into a row-major block, neighbouring threads write neighbouring entries, and so whole lines of the
    /// cache.
    void copy(Strided<const T> x, Strided<T> y) const override {
        if (y.size.columns < 2 || y.strides.column != 1) return PortableDense<Grid, T>::copy(x, y);
        const int bits = std::bit_width(static_cast<std::uint64_t>(y.size.columns - 1));
        Grid(device_).for_each(y.size.rows << bits, [=] __device__(Index k) {
            const Index row = k >> bits;
            const Index column = k - (row << bits);
            if (column < y.size.columns) y(row, column) = x(row, column);
        });
    }

    void product(T alpha, Strided<const T> a, Strided<const T> x, T beta, Strided<T> y) const override {
        if (!device_.vendors().dense_product(alpha, a, x, beta, y))
            PortableDense<Grid, T>::product(alpha, a, x, beta, y);
    }

    void inner_products(MultiVectorView<const T> a, MultiVectorView<const T> b,
                        MultiVectorView<T> result) const override {
        if (!device_.vendors().inner_products(a, b, result))
            PortableDense<Grid, T>::inner_products(a, b, result);
    }

private:
    Device& device_;
};

}  // namespace

void install_dense(KernelTable& table, Device& device) {
    KernelTable::for_each_type([&]<class T>() { table.add<DeviceDense<T>>(device); });
}

}  // namespace hornbeam::detail::cuda
