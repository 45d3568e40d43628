#include <fmt/core.h>

#include "core/runtime/access.hpp"

namespace hornbeam::detail {

Storage::Storage(Executor exec, Index count, Index element_size) : exec_(std::move(exec)) {
    *this = uninitialized_storage(exec_, checked_count(count, "the size of an array"), element_size);
    if (bytes_ > 0) backend_of(exec_).zero(data_, bytes_);
}

Storage::Storage(Executor exec, const void* data, Index bytes, bool writable)
    : exec_(std::move(exec)), data_(const_cast<void*>(data)), bytes_(bytes), writable_(writable) {
    if (bytes == 0) return;
    if (data == nullptr) throw InvalidInput(fmt::format("a view of {} bytes has a null pointer", bytes));
    owner_ = backend_of(exec_).admit(data);
}

void* Storage::mutable_data() const {
    if (!writable_) {
        throw InvalidInput(
            "this is a view of const data and cannot be written; "
            "view a container that is not const, or write to a clone");
    }
    return data_;
}

Storage Storage::part(Index offset, Index bytes) const {
    return Access::storage(exec_, owner_, static_cast<std::byte*>(data_) + offset, bytes, writable_);
}

Storage Storage::read_only() const { return Access::storage(exec_, owner_, data_, bytes_, false); }

Storage Storage::clone(const Executor& exec) const {
    Storage copy = uninitialized_storage(exec, bytes_, 1);
    copy.copy_from(*this);
    return copy;
}

void Storage::copy_from(const Storage& source) const {
    if (source.bytes_ != bytes_) {
        throw InvalidInput(fmt::format(
            "cannot copy an array of {} bytes into one of {}: the sizes must agree", source.bytes_, bytes_));
    }
    void* target = mutable_data();
    if (target == source.data_) return;
    const auto from = reinterpret_cast<std::intptr_t>(source.data_);
    if (std::abs(reinterpret_cast<std::intptr_t>(target) - from) < bytes_) {
        throw InvalidInput("cannot copy between arrays that overlap; copy from a clone");
    }
    copy_bytes(backend_of(exec_), target, backend_of(source.exec_), source.data_, bytes_);
}

void Storage::check_element(Index position, Index count) const {
    if (!exec_.is_host()) {
        throw WrongMemory(
            fmt::format("the host cannot touch an element on the {} executor; "
                        "use to_vector(), or clone(exec.master(), ...) first",
                        exec_.name()));
    }
    if (position < 0 || position >= count) {
        throw InvalidInput(fmt::format("position {} is out of range for {} elements", position, count));
    }
}

}  // namespace hornbeam::detail
