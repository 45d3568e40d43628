#include "core/dense/staging.hpp"

#include "core/dense/geometry.hpp"
#include "core/dense/kernels.hpp"
#include "core/instantiate.hpp"
#include "core/profile/sections.hpp"

namespace hornbeam::detail {
namespace {

template <Value V>
bool serves_in_place(const Backend& backend, const Dense<V>& argument) {
    return backend.device() == backend_of(argument.executor()).device() &&
           has_contiguous_columns(argument.size(), argument.strides());
}

template <class T>
Block<T> packed_tight(T* data, Size size) {
    return {data, size, size.rows};
}

}  // namespace

void report_transfer(const TransferListener& listener, const char* what, Backend& from, Backend& to,
                     Index bytes, const std::function<void()>& copy) {
    if (!listener || from.device() == to.device() || bytes == 0) {
        copy();
        return;
    }
    from.synchronize();
    const Stopwatch stopwatch;
    in_section(to.is_host() ? from : to, "transfers", copy);
    to.synchronize();
    listener({what, from.name(), to.name(), bytes, stopwatch.seconds()});
}

template <class T>
void Ferry<T>::copy(Backend& from, Strided<const T> source, Backend& to, Strided<T> target) {
    const Size size = source.size;
    const Index count = entry_count(size);
    if (count == 0) return;
    const bool gathered = is_contiguous(size, source.strides);
    const bool scattered = !is_contiguous(size, target.strides);
    if (from.device() == to.device() && (!gathered || scattered)) {
        hand_over(from, to);
        to.kernels<T>().dense->copy(source, target);
        hand_over(to, from);
        return;
    }
    if (!gathered) {
        const Block<T> tight = packed_tight(at_source_.reserve(from, count), size);
        from.kernels<T>().dense->copy(source, tight);
        source = tight;
    }
    T* landing = scattered ? at_target_.reserve(to, count) : target.data;
    copy_bytes(to, landing, from, source.data, count * Index{sizeof(T)});
    if (scattered) to.kernels<T>().dense->copy(packed_tight(landing, size), target);
}

template <class T>
Block<T> Stage<T>::place(Backend& backend, const Vectors& argument, bool with_values, const char* what,
                         const TransferListener& listener) {
    Backend& home = backend_of(argument.executor());
    if (serves_in_place(backend, argument)) {
        hand_over(home, backend);
        return {const_cast<T*>(native(argument.data())), argument.size(), argument.strides().column};
    }
    const Index count = entry_count(argument.size());
    const Block<T> local = packed_tight(entries_.reserve(backend, count), argument.size());
    if (with_values) {
        report_transfer(listener, what, home, backend, count * Index{sizeof(T)},
                        [&] { there_.copy(home, read_view(argument), backend, local); });
    }
    return local;
}

template <class T>
Block<const T> Stage<T>::read(Backend& backend, const Vectors& argument, const char* what,
                              const TransferListener& listener) {
    return place(backend, argument, true, what, listener);
}

template <class T>
Block<T> Stage<T>::write(Backend& backend, const Vectors& argument, bool keep_values, const char* what,
                         const TransferListener& listener) {
    static_cast<void>(argument.mutable_data());
    return place(backend, argument, keep_values, what, listener);
}

template <class T>
void Stage<T>::write_back(Backend& backend, const Vectors& argument, const char* what,
                          const TransferListener& listener) {
    Backend& home = backend_of(argument.executor());
    if (serves_in_place(backend, argument)) {
        hand_over(backend, home);
        return;
    }
    report_transfer(listener, what, backend, home, entry_count(argument.size()) * Index{sizeof(T)}, [&] {
        back_.copy(backend, packed_tight(entries_.data(), argument.size()), home, write_view(argument));
    });
}

HB_INSTANTIATE_NATIVE(Ferry);
HB_INSTANTIATE_NATIVE(Stage);

}  // namespace hornbeam::detail
