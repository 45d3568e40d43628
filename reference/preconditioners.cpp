#include "core/matrix/formats/entry_kernels_impl.hpp"
#include "core/matrix/sparse/selection_kernels_impl.hpp"
#include "core/preconditioners/auxiliary/ams_kernels_impl.hpp"
#include "core/preconditioners/block/field_kernels_impl.hpp"
#include "core/preconditioners/direct/arrowhead_kernels_impl.hpp"
#include "core/preconditioners/direct/host/host_frontal.hpp"
#include "core/preconditioners/incomplete/block_factor_kernels_impl.hpp"
#include "core/preconditioners/incomplete/block_pattern_kernels_impl.hpp"
#include "core/preconditioners/incomplete/factor_kernels_impl.hpp"
#include "core/preconditioners/pressure/cell_kernels_impl.hpp"
#include "core/preconditioners/pressure/pressure_kernels_impl.hpp"
#include "core/system/ordering/twin_kernels_impl.hpp"
#include "core/system/transform_kernels_impl.hpp"
#include "reference/launcher.hpp"
#include "reference/plain_tiles.hpp"

namespace hornbeam::detail::reference {
namespace {

class InOrder : public Sequential, public NeverWaits {
    struct Plain final : Schedule {
        Plain(Index count, Sweep direction) : rows(count), sweep(direction) {}

        Index rows;
        Sweep sweep;
    };

public:
    explicit InOrder(const Sequential& on) : Sequential(on) {}

    static std::unique_ptr<Schedule> schedule(Graph triangle, Sweep sweep, Use /*use*/) {
        return std::make_unique<Plain>(triangle.rows, sweep);
    }

    template <class F>
    static void for_each_in_order(const Schedule& schedule, F f) {
        const auto& plain = static_cast<const Plain&>(schedule);
        for (Index k = 0; k < plain.rows; ++k)
            f(RowTeam{}, plain.sweep == Sweep::forward ? k : plain.rows - 1 - k);
    }
};

}  // namespace

void install_preconditioners(KernelTable& table, const Sequential& on) {
    const InOrder ordered(on);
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
    KernelTable::for_each_type(
        [&]<class T>() { table.add<HostFrontalKernels<T>>(on.backend(), PlainTiles<T>::table); });
}

}  // namespace hornbeam::detail::reference
