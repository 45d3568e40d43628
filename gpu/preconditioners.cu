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
#ifdef HB_OPENCL
#include "opencl/in_levels.cuh"
#else
#include "cuda/in_order.cuh"
#endif

namespace hornbeam::detail::HB_GPU {

void install_preconditioners(KernelTable& table, Device& device) {
    const OrderedGrid ordered(device);
    install_portable_entries(table, ordered);
    install_portable_selection(table, ordered);
    install_portable_transforms(table, ordered);
    install_portable_ams(table, ordered);
    install_portable_fields(table, ordered);
    install_portable_arrowheads(table, ordered);
    install_portable_twins(table, ordered);
    install_portable_block_patterns(table, ordered);
    install_portable_block_factors(table, ordered);
    install_portable_cells(table, ordered);
    install_portable_pressure(table, ordered);
    install_portable_factors(table, ordered);
}

}  // namespace hornbeam::detail::HB_GPU
