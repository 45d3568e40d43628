#include "core/matrix/dense/staging.hpp"

#include "core/base/geometry.hpp"
#include "core/base/instantiate.hpp"
#include "core/matrix/dense/dense_kernels.hpp"
#include "core/runtime/sections.hpp"

namespace hornbeam::detail {
namespace {

template <Value V>
bool is_usable_in_place(const Backend& backend, const Dense<V>& argument) {
    return backend.space() == backend_of(argument.executor()).space() &&
           has_contiguous_columns(argument.size(), argument.strides());
}

template <class T>
MultiVectorView<T> contiguous_view(T* data, Size size) {
    return {data, size, size.rows};
}

}  // namespace

void report_transfer(const TransferListener& listener, const char* what, Backend& from, Backend& to,
                     Index bytes, const std::function<void()>& copy) {
    if (!listener || from.space() == to.space() || bytes == 0) {
        copy();
        return;
    }
    from.synchronize();
    const Stopwatch stopwatch;
    in_section(to.has_host_memory() ? from : to, "transfers", copy);
    to.synchronize();
    listener({what, from.name(), to.name(), bytes, stopwatch.seconds()});
}

template <class T>
void StridedCopier<T>::copy(Backend& from, Strided<const T> source, Backend& to, Strided<T> target) {
    const Size size = source.size;
    const Index count = entry_count(size);
    if (count == 0) return;
    const bool gathered = is_contiguous(size, source.strides);
    const bool scattered = !is_contiguous(size, target.strides);
    if (from.space() == to.space() && (!gathered || scattered)) {
        hand_over(from, to);
        DenseKernels<T>::of(to).copy(source, target);
        hand_over(to, from);
        return;
    }
    if (!gathered) {
        const MultiVectorView<T> tight = contiguous_view(at_source_.reserve(from, count), size);
        DenseKernels<T>::of(from).copy(source, tight);
        source = tight;
    }
    T* landing = scattered ? at_target_.reserve(to, count) : target.data;
    copy_bytes(to, landing, from, source.data, count * Index{sizeof(T)});
    if (scattered) DenseKernels<T>::of(to).copy(contiguous_view(landing, size), target);
}

template <class T>
MultiVectorView<T> StagedArgument<T>::place(Backend& backend, const Argument& argument, bool with_values,
                                            const char* what, const TransferListener& listener) {
    Backend& home = backend_of(argument.executor());
    if (is_usable_in_place(backend, argument)) {
        hand_over(home, backend);
        return {const_cast<T*>(native(argument.data())), argument.size(), argument.strides().column};
    }
    const Index count = entry_count(argument.size());
    const MultiVectorView<T> local = contiguous_view(entries_.reserve(backend, count), argument.size());
    if (with_values) {
        report_transfer(listener, what, home, backend, count * Index{sizeof(T)},
                        [&] { inbound_.copy(home, read_view(argument), backend, local); });
    }
    return local;
}

template <class T>
MultiVectorView<const T> StagedArgument<T>::read(Backend& backend, const Argument& argument, const char* what,
                                                 const TransferListener& listener) {
    return place(backend, argument, true, what, listener);
}

template <class T>
MultiVectorView<T> StagedArgument<T>::write(Backend& backend, const Argument& argument, bool keep_values,
                                            const char* what, const TransferListener& listener) {
    static_cast<void>(argument.mutable_data());
    return place(backend, argument, keep_values, what, listener);
}

template <class T>
void StagedArgument<T>::write_back(Backend& backend, const Argument& argument, const char* what,
                                   const TransferListener& listener) {
    Backend& home = backend_of(argument.executor());
    if (is_usable_in_place(backend, argument)) {
        hand_over(backend, home);
        return;
    }
    report_transfer(listener, what, backend, home, entry_count(argument.size()) * Index{sizeof(T)}, [&] {
        outbound_.copy(backend, contiguous_view(entries_.data(), argument.size()), home,
                       write_view(argument));
    });
}

HB_INSTANTIATE_NATIVE(StridedCopier);
HB_INSTANTIATE_NATIVE(StagedArgument);

}  // namespace hornbeam::detail
