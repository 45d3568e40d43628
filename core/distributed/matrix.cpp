#include "core/distributed/matrix.hpp"

#include "core/executor/traps.hpp"
#include "core/instantiate.hpp"

namespace hornbeam::detail {

template <class T>
DistributedCsr<T>::DistributedCsr(std::shared_ptr<CsrMatrix<T>> local, Distribution distribution,
                                  RowNames names)
    : Operator<T>(local->executor(), {local->size().rows, distribution.columns->own()}),
      local_(std::move(local)),
      distribution_(std::move(distribution)),
      names_(std::move(names)) {}

template <class T>
void DistributedCsr<T>::prepare(Index columns) {
    if (!distribution_) return;
    if (!ghosts_) {
        Neighbourhood ghosts(this->backend(), distribution_.columns);
        this->ranks().check();
        ghosts_ = std::move(ghosts);
    }
    ghosts_.halo().reserve(columns * Index{sizeof(T)});
    with_ghosts_.reserve(this->backend(), {local_->size().columns, columns});
}

template <class T>
void DistributedCsr<T>::apply(Block<const T> x, Block<T> y) {
    if (!distribution_) return local_->apply(x, y);
    ghosts_.with_ghosts(x, with_ghosts_.block());
    this->ranks().deferring([&] {
        const HeldTraps held;
        local_->apply(with_ghosts_.block(), y);
    });
}

template <class T>
void DistributedCsr<T>::prepare_adjoint(Index columns) {
    if (!distribution_) return;
    prepare(columns);
    if (!collector_) collector_.emplace(this->ranks(), ghosts_.halo().route());
    collector_->reserve(columns * Index{sizeof(T)});
}

template <class T>
void DistributedCsr<T>::apply_adjoint(Block<const T> x, Block<T> y) {
    if (!distribution_) return local_->apply_adjoint(x, y);
    const Block<T> all = with_ghosts_.block();
    this->ranks().deferring([&] {
        const HeldTraps held;
        local_->apply_adjoint(x, all);
    });
    this->kernels().dense->copy(Block<const T>{all.data, y.size, all.stride}, y);
    collector_->template add<T>(all, y);
}

template <class T>
void DistributedCsr<T>::write_diagonal(T* diagonal) {
    CsrData<T> own = local_->data();
    own.pattern.size = this->size();
    this->kernels().csr->diagonal(own, diagonal);
}

template <class T>
DistributedProduct<T>::DistributedProduct(std::shared_ptr<Resident<T>> matrix, Distribution distribution,
                                          Packing packing)
    : Operator<T>(matrix->local().executor(), {matrix->local().size().rows, distribution.columns->own()}),
      matrix_(std::move(matrix)),
      distribution_(std::move(distribution)),
      split_(this->backend(), graph_of(matrix_->local()), *distribution_.columns, packing) {
    refill();
}

template <class T>
void DistributedProduct<T>::apply_with_energy(Block<const T> x, Block<T> y, ProductDots<T>* dots) {
    if (!split_.multiply({x, y, T{1}, T{0}, x.size.columns == 1 ? dots : nullptr, x.data}))
        this->kernels().dense->dots(x, y, dots);
}

HB_INSTANTIATE_NATIVE(DistributedCsr);
HB_INSTANTIATE_NATIVE(DistributedProduct);

}  // namespace hornbeam::detail
