#pragma once

#include <span>
#include <utility>
#include <vector>

#include "core/runtime/backend.hpp"

namespace hornbeam::detail {

enum class NewElements { zero, untouched };

/// An owning array in an executor's memory, for internal use. Its elements start uninitialised.
template <class T>
class Buffer {
    static constexpr Index element_size = sizeof(T);

public:
    Buffer() = default;
    Buffer(Backend& backend, Index size)
        : backend_(&backend), memory_(backend.allocate(size, element_size)), size_(size) {}
    Buffer(Backend& backend, std::span<const T> from_host) : Buffer(backend, std::ssize(from_host)) {
        upload(from_host);
    }
    Buffer(Buffer&& other) noexcept { swap(other); }
    Buffer& operator=(Buffer other) noexcept {
        swap(other);
        return *this;
    }
    /// Not inlined: so many classes hold buffers that inlined destructors would be a tenth of the compiled
    /// code.
    [[gnu::noinline]] ~Buffer() = default;

    static Buffer zeros(Backend& backend, Index size) {
        Buffer buffer(backend, size);
        if (size > 0) backend.zero(buffer.data(), buffer.bytes());
        return buffer;
    }

    [[nodiscard]] T* data() const { return static_cast<T*>(memory_.get()); }
    [[nodiscard]] Index size() const { return size_; }
    [[nodiscard]] Index bytes() const { return size_ * element_size; }

    [[nodiscard]] bool holds(const Backend& backend, Index size) const {
        return size == 0 || (size <= size_ && &backend == backend_);
    }

    /// Ensures room for `size` elements. If that reallocates, the old memory is freed first and the new is
    /// zeroed.
    T* reserve(Backend& backend, Index size) {
        if (!holds(backend, size)) {
            *this = {};
            *this = zeros(backend, size);
        }
        return data();
    }

    /// As reserve(), but keeps the elements.
    void grow(Backend& backend, Index size, NewElements fresh = NewElements::zero) {
        if (holds(backend, size)) return;
        Buffer grown = fresh == NewElements::zero ? zeros(backend, size) : Buffer(backend, size);
        if (size_ > 0) backend.copy(grown.data(), data(), bytes());
        swap(grown);
    }

    /// Copies `count` elements, from memory on the same executor, to the start of the buffer.
    void copy_in(const T* from, Index count) const {
        if (count > 0) backend_->copy(data(), from, count * element_size);
    }
    void upload(std::span<const T> from_host, Index first = 0) const {
        if (!from_host.empty()) backend_->upload(data() + first, from_host.data(), from_host.size_bytes());
    }
    void download(std::span<T> to_host, Index first = 0) const {
        if (!to_host.empty()) backend_->download(to_host.data(), data() + first, to_host.size_bytes());
    }
    [[nodiscard]] T read(Index position) const {
        T element{};
        download({&element, 1}, position);
        return element;
    }
    [[nodiscard]] std::vector<T> to_vector() const {
        std::vector<T> elements(size_);
        download(elements);
        return elements;
    }

private:
    void swap(Buffer& other) noexcept {
        std::swap(backend_, other.backend_);
        std::swap(memory_, other.memory_);
        std::swap(size_, other.size_);
    }

    Backend* backend_ = nullptr;  // kept alive by memory_
    std::shared_ptr<void> memory_;
    Index size_ = 0;
};

}  // namespace hornbeam::detail
