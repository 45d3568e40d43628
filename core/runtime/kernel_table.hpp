#pragma once

#include <array>
#include <memory>
#include <typeinfo>

#include "core/base/interface.hpp"
#include "core/base/math.hpp"

namespace hornbeam::detail {

/// A backend's kernels, filed under the interfaces that they implement. Each layer declares its own
/// interfaces, so the table knows none of them by name.
class KernelTable {
public:
    /// Constructs a `Body`, which derives from a KernelSet.
    template <class Body, class... Arguments>
    void add(Arguments&&... arguments) {
        insert(key_of<typename Body::Set>(), std::make_unique<Body>(std::forward<Arguments>(arguments)...));
    }

    /// Calls `add.template operator()<T>()` for each of the four value types.
    template <class Add>
    static void for_each_type(Add add) {
        add.template operator()<float>();
        add.template operator()<double>();
        add.template operator()<Complex<float>>();
        add.template operator()<Complex<double>>();
    }

    /// Null if the backend has no such kernels.
    template <class Set>
    [[nodiscard]] const Set* find() const {
        return static_cast<const Set*>(find(key_of<Set>()));
    }

    /// Throws Unsupported if the backend has no such kernels.
    template <class Set>
    [[nodiscard]] const Set& get() const {
        return static_cast<const Set&>(get(key_of<Set>(), typeid(Set)));
    }

private:
    /// A hash of the type's name, which is the same in every shared library.
    template <class Set>
    static std::size_t key_of() {
        static const std::size_t key = typeid(Set).hash_code();
        return key;
    }

    void insert(std::size_t key, std::unique_ptr<const Interface> kernels);
    [[nodiscard]] const Interface* find(std::size_t key) const;
    [[nodiscard]] const Interface& get(std::size_t key, const std::type_info& set) const;

    /// The slot that holds `key`, or else the free one where it belongs.
    [[nodiscard]] std::size_t place_of(std::size_t key) const;

    struct Slot {
        std::size_t key = 0;
        std::unique_ptr<const Interface> kernels;
    };
    /// Open addressing, since a small solve may make an executor, and looks up kernels at every step.
    std::array<Slot, 512> slots_;
    std::size_t count_ = 0;
};

}  // namespace hornbeam::detail
