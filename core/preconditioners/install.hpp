#pragma once

// `On` has the loops of core/runtime/ordered_launcher.hpp.

#include "core/matrix/formats/entry_kernels_impl.hpp"
#include "core/matrix/sparse/selection_kernels_impl.hpp"
#include "core/preconditioners/auxiliary/ams_kernels_impl.hpp"
#include "core/preconditioners/block/field_kernels_impl.hpp"
#include "core/preconditioners/direct/arrowhead_kernels_impl.hpp"
#include "core/preconditioners/incomplete/block_factor_kernels_impl.hpp"
#include "core/preconditioners/incomplete/block_pattern_kernels_impl.hpp"
#include "core/preconditioners/incomplete/factor_kernels_impl.hpp"
#include "core/preconditioners/pressure/cell_kernels_impl.hpp"
#include "core/preconditioners/pressure/pressure_kernels_impl.hpp"
#include "core/system/ordering/twin_kernels_impl.hpp"
#include "core/system/transform_kernels_impl.hpp"

namespace hornbeam::detail {

/// The kernels of the preconditioners other than multigrid, without those that make and apply factors.
template <class On, class Entries = PortableEntries<On>>
void install_portable_preconditioners(KernelTable& table, const On& on) {
    table.add<Entries>(on);
    install_portable_selection(table, on);
    install_portable_transforms(table, on);
    install_portable_ams(table, on);
    install_portable_fields(table, on);
    install_portable_twins(table, on);
    install_portable_block_patterns(table, on);
    install_portable_cells(table, on);
    install_portable_pressure(table, on);
}

template <class On>
void install_portable_factorisations(KernelTable& table, const On& on) {
    install_portable_arrowheads(table, on);
    install_portable_block_factors(table, on);
    install_portable_factors(table, on);
}

}  // namespace hornbeam::detail
