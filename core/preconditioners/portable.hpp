#pragma once

#include "core/factors/portable.hpp"
#include "core/formats/portable.hpp"
#include "core/transform/portable.hpp"
#include "core/transform/portable_selection.hpp"

namespace hornbeam::detail {

/// `On` has the loops of core/launch/in_order.hpp.
template <template <class, class> class Factors = PortableFactors, class On>
void install_portable_preconditioners(KernelTable& table, const On& on) {
    table.selection = std::make_shared<PortableSelection<On>>(on);
    table.entry = std::make_shared<PortableEntries<On>>(on);
    table.for_each_type([&]<class T>(Kernels<T>& kernels) {
        kernels.transform = std::make_shared<PortableTransform<On, T>>(on);
        kernels.factor = std::make_shared<Factors<On, T>>(on);
    });
}

}  // namespace hornbeam::detail
