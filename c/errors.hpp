#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <sstream>
#include <string>

#include "core/base/callback_failed.hpp"
#include "core/base/traps.hpp"
#include "hornbeam/hornbeam.h"

namespace hornbeam::c {

using detail::CallbackFailed;

/// Returns `status`, and makes `cause` this thread's last error.
hornbeam_status fail(hornbeam_status status, const char* cause) noexcept;
/// The status of the exception in flight, whose text becomes this thread's last error.
hornbeam_status status_of_exception() noexcept;
hornbeam_status success() noexcept;

/// Runs `work`, and lets no exception out.
template <class Work>
hornbeam_status guarded(Work work) noexcept {
    const detail::HeldTraps held;
    try {
        work();
        return success();
    } catch (...) {
        return status_of_exception();
    }
}

/// For a field of options in which zero stands for the default.
template <class Number>
std::optional<Number> unless_zero(Number number) {
    return number == 0 ? std::nullopt : std::optional(number);
}

template <class Printable>
std::string text_of(const Printable& printable) {
    return (std::ostringstream() << printable).str();
}

/// Throws InvalidInput, with `name` in the message, if `pointer` is null.
void require(const void* pointer, const char* name);

template <class T>
T& given(T* pointer, const char* name) {
    require(pointer, name);
    return *pointer;
}

/// Sets `*handle` to a new one that holds what `make` returns, or else to null.
template <class Handle, class Make>
hornbeam_status create(Handle** handle, Make make) noexcept {
    return guarded([&] {
        given(handle, "the place for the new handle") = nullptr;
        *handle = new Handle{make()};
    });
}

/// The same for a collective call. `together` runs work so that one rank's error becomes everyone's.
template <class Handle, class Together, class Make>
hornbeam_status create(Handle** handle, Together together, Make make) noexcept {
    if (handle != nullptr) *handle = nullptr;
    return guarded([&] {
        std::unique_ptr<Handle> made;
        together([&] {
            require(handle, "the place for the new handle");
            made.reset(new Handle{make()});
        });
        *handle = made.release();
    });
}

/// Throws CallbackFailed unless `result` is 0.
void check_callback(int result, const char* name);

}  // namespace hornbeam::c
