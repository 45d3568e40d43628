#pragma once

// Gives the library access to the private parts of the public handle classes.

#include "core/base/views.hpp"
#include "core/runtime/backend.hpp"

namespace hornbeam::detail {

struct Access {
    static Backend& backend(const Executor& exec) { return *exec.backend_; }
    static Executor executor(Backend& backend) { return Executor(backend.shared_from_this()); }

    /// Wraps memory as Storage, without initialising the memory or checking the pointer.
    static Storage storage(const Executor& exec, std::shared_ptr<void> owner, const void* data, Index bytes,
                           bool writable) {
        Storage storage(exec);
        storage.owner_ = std::move(owner);
        storage.data_ = const_cast<void*>(data);
        storage.bytes_ = bytes;
        storage.writable_ = writable;
        return storage;
    }

    template <Value V>
    static const std::shared_ptr<Operator<Native<V>>>& implementation(const LinOp<V>& handle) {
        return handle.shared();
    }

    template <Value V>
    static std::uint64_t partition_key(const Dense<V>& vectors) {
        return vectors.partition_key_;
    }

    template <Value V>
    static Dense<V> with_partition_key(Dense<V> vectors, std::uint64_t key) {
        vectors.partition_key_ = key;
        return vectors;
    }

    template <class Handle>
    static Handle wrap(std::shared_ptr<Operator<Native<typename Handle::value_type>>> implementation) {
        return Handle(std::move(implementation));
    }

    template <class Handle, class State>
    static Handle handle(std::shared_ptr<State> state) {
        return Handle(std::move(state));
    }

    template <class Handle>
    static Handle with_refresh(Handle handle, const std::function<void()>& refresh) {
        handle.refresh_ = refresh;
        return handle;
    }
};

inline Backend& backend_of(const Executor& exec) { return Access::backend(exec); }

inline Storage uninitialized_storage(const Executor& exec, Index count, Index element_size) {
    const std::shared_ptr<void> memory = backend_of(exec).allocate(count, element_size);
    return Access::storage(exec, memory, memory.get(), count * element_size, true);
}

template <class T>
Array<T> uninitialized_array(const Executor& exec, Index count) {
    return Array<T>(uninitialized_storage(exec, count, sizeof(T)));
}

template <Value V>
const Native<V>* native(const V* values) {
    return reinterpret_cast<const Native<V>*>(values);
}
template <Value V>
Native<V>* native(V* values) {
    return reinterpret_cast<Native<V>*>(values);
}

template <Value V>
Strided<const Native<V>> read_view(const Dense<V>& dense) {
    return {native(dense.data()), dense.size(), dense.strides()};
}
template <Value V>
Strided<Native<V>> write_view(const Dense<V>& dense) {
    return {native(dense.mutable_data()), dense.size(), dense.strides()};
}

/// A non-owning Dense over internal vectors, read-only if `T` is const.
template <class T>
Dense<Public<std::remove_const_t<T>>> dense_of(const Executor& exec, MultiVectorView<T> view) {
    const auto [rows, columns] = view.size;
    const Index extent = rows == 0 || columns == 0 ? 0 : (columns - 1) * view.stride + rows;
    const Array<Public<std::remove_const_t<T>>> entries(
        Access::storage(exec, {}, view.data, extent * Index{sizeof(T)}, !std::is_const_v<T>));
    return {entries, view.size, {1, view.stride}};
}

}  // namespace hornbeam::detail
