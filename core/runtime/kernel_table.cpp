#include "core/runtime/kernel_table.hpp"

#include <cxxabi.h>

#include "hornbeam/errors.hpp"

namespace hornbeam::detail {

void KernelTable::insert(std::size_t key, std::unique_ptr<const Interface> kernels) {
    Slot& slot = slots_[place_of(key)];
    if (slot.kernels) throw Error("a backend has installed one set of kernels twice");
    if (++count_ == slots_.size()) throw Error("a backend's table of kernels is full");
    slot = {key, std::move(kernels)};
}

std::size_t KernelTable::place_of(std::size_t key) const {
    std::size_t place = key % slots_.size();
    while (slots_[place].kernels && slots_[place].key != key) place = (place + 1) % slots_.size();
    return place;
}

const Interface* KernelTable::find(std::size_t key) const { return slots_[place_of(key)].kernels.get(); }

const Interface& KernelTable::get(std::size_t key, const std::type_info& set) const {
    if (const Interface* kernels = find(key)) return *kernels;
    const std::unique_ptr<char, void (*)(void*)> name(
        abi::__cxa_demangle(set.name(), nullptr, nullptr, nullptr), std::free);
    throw Unsupported(std::string("this executor's backend has not installed the kernels ") +
                      (name ? name.get() : set.name()));
}

}  // namespace hornbeam::detail
