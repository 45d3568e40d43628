#pragma once

#include <initializer_list>
#include <iterator>
#include <memory>
#include <span>
#include <type_traits>
#include <utility>
#include <vector>

#include "hornbeam/executor.hpp"
#include "hornbeam/raw_pointers.hpp"
#include "hornbeam/types.hpp"

namespace hornbeam {
namespace detail {

template <class R>
concept Contiguous = std::ranges::contiguous_range<R> && std::ranges::sized_range<R>;

/// A range whose elements outlive the expression, such as a named container or a std::span.
template <class R>
concept Borrowable = Contiguous<R> && std::ranges::borrowed_range<R>;

template <class R>
using ElementOf = std::ranges::range_value_t<R>;

/// Untyped memory on an executor, owned or borrowed.
class Storage {
public:
    /// Zero-filled.
    Storage(Executor exec, Index count, Index element_size);
    /// Borrowed. Checks that `data` lies in the memory of `exec`.
    Storage(Executor exec, const void* data, Index bytes, bool writable);

    [[nodiscard]] const Executor& executor() const { return exec_; }
    [[nodiscard]] Index bytes() const { return bytes_; }
    [[nodiscard]] bool writable() const { return writable_; }
    [[nodiscard]] const void* data() const { return data_; }
    [[nodiscard]] void* mutable_data() const;

    [[nodiscard]] Storage part(Index offset, Index bytes) const;
    [[nodiscard]] Storage read_only() const;
    [[nodiscard]] Storage clone(const Executor& exec) const;
    void copy_from(const Storage& source) const;

    /// A hash of the bytes, computed on their executor. Their number must be a multiple of 4.
    [[nodiscard]] std::uint64_t fingerprint() const;

    /// Throws unless the host may touch element `position` of `count`.
    void check_element(Index position, Index count) const;

private:
    friend Access;
    explicit Storage(Executor exec) : exec_(std::move(exec)) {}

    Executor exec_;
    std::shared_ptr<void> owner_;
    void* data_ = nullptr;
    Index bytes_ = 0;
    bool writable_ = true;
};

}  // namespace detail

/// Contiguous elements on an executor. A handle: a copy shares the elements, and clone() copies them.
template <class T>
class Array {
    static_assert(std::is_trivially_copyable_v<T> && !std::is_const_v<T>);
    static constexpr Index element_size = sizeof(T);

public:
    using value_type = T;

    /// Owns `size` zeros.
    Array(const Executor& exec, Index size) : storage_(exec, size, element_size) {}

    /// Owns a copy of `elements`, which lie in host memory.
    Array(const Executor& exec, std::span<const T> elements)
        : storage_(detail::Storage(exec.master(), elements.data(), std::ssize(elements) * element_size, false)
                       .clone(exec)) {}
    Array(const Executor& exec, std::initializer_list<T> elements)
        : Array(exec, std::span<const T>(elements.begin(), elements.size())) {}

    explicit Array(detail::Storage storage) : storage_(std::move(storage)) {}

    [[nodiscard]] const Executor& executor() const { return storage_.executor(); }
    [[nodiscard]] Index size() const { return storage_.bytes() / element_size; }

    /// False for a view of const data.
    [[nodiscard]] bool writable() const { return storage_.writable(); }

    /// The first element, in the executor's memory.
    [[nodiscard]] const T* data() const { return static_cast<const T*>(storage_.data()); }

    /// As data(). Throws InvalidInput for a view of const data.
    [[nodiscard]] T* mutable_data() const { return static_cast<T*>(storage_.mutable_data()); }

    /// Reads one element. Throws WrongMemory for device data, and InvalidInput out of range.
    [[nodiscard]] T at(Index position) const {
        storage_.check_element(position, size());
        return data()[position];
    }

    /// Writes one element, with the checks of at() and mutable_data().
    void set(Index position, const T& value) const {
        storage_.check_element(position, size());
        mutable_data()[position] = value;
    }

    /// Overwrites the elements with those of `source`, which has the same size and may be on any executor.
    void copy_from(const Array& source) const { storage_.copy_from(source.storage_); }

    /// A host copy, wherever the elements live.
    [[nodiscard]] std::vector<T> to_vector() const {
        std::vector<T> elements(static_cast<std::size_t>(size()));
        detail::Storage(executor().master(), elements.data(), storage_.bytes(), true).copy_from(storage_);
        return elements;
    }

    [[nodiscard]] const detail::Storage& storage() const { return storage_; }

private:
    detail::Storage storage_;
};

/// Borrows `range`, which must outlive the view. Throws WrongMemory unless it lies in the memory of `exec`.
template <detail::Borrowable R>
Array<detail::ElementOf<R>> array_view(const Executor& exec, R&& range) {
    using Element = std::remove_reference_t<std::ranges::range_reference_t<R>>;
    const Index bytes = std::ranges::ssize(range) * Index{sizeof(Element)};
    return Array<detail::ElementOf<R>>(
        detail::Storage(exec, std::ranges::data(range), bytes, !std::is_const_v<Element>));
}

/// An owned, writable copy on `exec`.
template <class T>
Array<T> clone(const Executor& exec, const Array<T>& source) {
    return Array<T>(source.storage().clone(exec));
}

}  // namespace hornbeam
