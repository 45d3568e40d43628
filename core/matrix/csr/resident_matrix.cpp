#include "core/matrix/csr/resident_matrix.hpp"

#include "core/base/instantiate.hpp"
#include "core/matrix/formats/entry_kernels.hpp"

namespace hornbeam::detail {

template <class T>
ResidentMatrix<T>::ResidentMatrix(const Executor& exec, std::shared_ptr<StoredMatrix<T>> source,
                                  const TransferListener& listener)
    : exec_(exec), source_(std::move(source)), ordered_(source_->values()) {
    require_same_pattern();
    const bool shares = exec.shares_memory_with(source_->executor());
    const Structure& structure = source_->structure();
    const Index entries = structure.col_idxs.size();
    if (source_->map() != nullptr)
        ordered_ = uninitialized_array<Public<T>>(shares ? exec : source_->executor(), entries);
    if (shares) {
        const Array<Public<T>> same(
            Access::storage(exec, {}, ordered_.data(), ordered_.storage().bytes(), false));
        local_ = std::make_unique<CsrMatrix<T>>(structure.relabelled(exec), same);
    } else {
        report_transfer(listener, "matrix pattern", source_->backend(), backend_of(exec), structure.bytes(),
                        [&] {
                            local_ = std::make_unique<CsrMatrix<T>>(
                                structure.clone(exec), uninitialized_array<Public<T>>(exec, entries));
                        });
    }
    fetch_values(listener);
}

template <class T>
void ResidentMatrix<T>::fetch_values(const TransferListener& listener) const {
    Backend& from = source_->backend();
    Backend& to = local_->backend();
    const bool shares = from.space() == to.space();
    if (shares) hand_over(from, to);
    if (source_->map() != nullptr) gather_values(shares ? to : from, *source_, ordered_);
    if (shares) return;
    report_transfer(listener, "matrix values", from, to, ordered_.storage().bytes(),
                    [&] { local_->values().copy_from(ordered_); });
}

template <class T>
const Backend& ResidentMatrix<T>::reader() const {
    return source_->backend().has_host_memory() && backend_of(exec_).has_host_memory() ? backend_of(exec_)
                                                                                       : source_->backend();
}

template <class T>
std::uint64_t ResidentMatrix<T>::fingerprint() const {
    std::uint64_t all = 0;
    for (const Array<Public<T>>& part : source_->value_parts())
        all = mix(all, 0) + DenseKernels<T>::of(reader()).fingerprint(native(part.data()), part.size());
    return all;
}

template <class T>
void ResidentMatrix<T>::require_same_pattern() const {
    if (const auto& lent = source_->structure().lent) lent->require_unchanged(reader());
}

template <class T>
void gather_values(const Backend& backend, const StoredMatrix<T>& source, const Array<Public<T>>& target) {
    const ValueMap& map = *source.map();
    if (source.value_parts().size() == 1 && map.only_permutes()) {
        return CsrKernels<T>::of(backend).gather(native(source.values().data()), map.sources.data(),
                                                 map.entries, false, native(target.mutable_data()));
    }
    ValueParts<Real<T>> from{{}, {0, largest_index, largest_index}};
    Index start = 0;
    int count = 0;
    for (const Array<Public<T>>& part : source.value_parts()) {
        from.arrays[count] = reinterpret_cast<const Real<T>*>(part.data());
        from.starts[count++] = std::exchange(start, start + part.size());
    }
    EntryKernels::of(backend).gather(map, from, reinterpret_cast<Real<T>*>(target.mutable_data()),
                                     is_complex<T>);
}

HB_INSTANTIATE_NATIVE(ResidentMatrix);
#define HB_GATHER_VALUES(V) \
    template void gather_values(const Backend&, const StoredMatrix<Native<V>>&, const Array<V>&)
HB_FOR_EACH_VALUE(HB_GATHER_VALUES);

}  // namespace hornbeam::detail
