#include "reference/backend.hpp"

#include "core/krylov/krylov_kernels_impl.hpp"
#include "core/matrix/csr/csr_kernels_impl.hpp"
#include "core/matrix/dense/dense_kernels_impl.hpp"
#include "core/runtime/host_backend.hpp"
#include "core/solver/auto/floating_kernels_impl.hpp"
#include "core/solver/convergence/convergence_kernels_impl.hpp"
#include "core/solver/least_squares/normal_kernels_impl.hpp"
#include "reference/launcher.hpp"

namespace hornbeam::detail::reference {
namespace {

template <class T>
class RowByRow final : public Multiplier<T> {
public:
    explicit RowByRow(CsrData<T> matrix) : matrix_(matrix) {}

    bool multiply(const Product<T>& product) override {
        const Pattern& a = matrix_.pattern;
        for (Index column = 0; column < product.x.size.columns; ++column) {
            for (Index row = 0; row < a.size.rows; ++row) {
                T sum{0};
                for (Index k = a.row_ptrs[row], end = a.row_ptrs[row + 1]; k < end; ++k) {
                    sum += matrix_.values[k] * product.x(a.col_idxs[k], column);
                }
                product.store(matrix_.result_row(row), column, sum);
            }
        }
        return false;
    }

private:
    CsrData<T> matrix_;
};

template <class T>
class ReferenceCsr final : public PortableCsr<Sequential, T> {
public:
    using PortableCsr<Sequential, T>::PortableCsr;

    [[nodiscard]] std::unique_ptr<Multiplier<T>> multiplier(CsrData<T> matrix,
                                                            Routine /*routine*/) const override {
        return std::make_unique<RowByRow<T>>(matrix);
    }
};

void install_basics(KernelTable& table, const Sequential& on) {
    table.add<PortablePattern<Sequential>>(on);
    KernelTable::for_each_type([&]<class T>() {
        table.add<PortableDense<Sequential, T>>(on);
        table.add<ReferenceCsr<T>>(on);
    });
    install_portable_krylov(table, on);
    install_portable_convergence(table, on);
    install_portable_floating(table, on);
    install_portable_normal(table, on);
}

class ReferenceBackend final : public HostBackend {
public:
    explicit ReferenceBackend(const ExecutorOptions& options)
        : HostBackend("reference", options.memory_limit) {
        add_to_description("reference: sequential CPU code");
        const Sequential on(*this);
        install_basics(kernel_table(), on);
        install_multigrid(kernel_table(), on);
        install_preconditioners(kernel_table(), on);
        install_assembly(kernel_table(), on);
        install_batches(kernel_table(), *this);
    }

    [[nodiscard]] int threads() const override { return 1; }

    void parallel_for(Index tasks, const std::function<void(Index)>& task) override {
        for (Index i = 0; i < tasks; ++i) task(i);
    }
};

}  // namespace

std::shared_ptr<Backend> make_backend(const ExecutorOptions& options) {
    return std::make_shared<ReferenceBackend>(options);
}

}  // namespace hornbeam::detail::reference
