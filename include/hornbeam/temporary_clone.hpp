#pragma once

#include <exception>

#include "hornbeam/csr.hpp"

namespace hornbeam {

enum class Intent {
    read,    ///< Copied there, and not back.
    update,  ///< Copied there, and back at the end of the scope.
};

/// An Array, a Dense or a Csr in the memory of another executor for the length of a scope. Where the two
/// executors share memory, it is the original and nothing is copied.
template <class Handle>
class [[nodiscard]] TemporaryClone {
public:
    /// Throws InvalidInput if a view of const data is to be updated.
    TemporaryClone(const Executor& exec, const Handle& original, Intent intent = Intent::read)
        : original_(original),
          local_(exec.shares_memory_with(original.executor()) ? original : clone(exec, original)),
          copy_back_(intent == Intent::update && !exec.shares_memory_with(original.executor())) {
        if (intent == Intent::update) static_cast<void>(values_of(original).mutable_data());
    }
    TemporaryClone(const TemporaryClone&) = delete;
    TemporaryClone& operator=(const TemporaryClone&) = delete;

    /// Copies back, unless an exception is leaving the scope. A failed copy throws rather than lose the
    /// update.
    ~TemporaryClone() noexcept(false) {
        if (copy_back_ && std::uncaught_exceptions() == exceptions_) {
            values_of(original_).copy_from(values_of(local_));
        }
    }

    const Handle& operator*() const { return local_; }
    const Handle* operator->() const { return &local_; }

private:
    static auto values_of(const Handle& handle) {
        if constexpr (requires { handle.values(); }) {
            return handle.values();
        } else {
            return handle;
        }
    }

    Handle original_;
    Handle local_;
    bool copy_back_;
    int exceptions_ = std::uncaught_exceptions();
};

}  // namespace hornbeam
