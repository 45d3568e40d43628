#include "core/preconditioners/direct/host/host_frontal.hpp"
#include "core/preconditioners/install.hpp"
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
    install_portable_preconditioners(table, ordered);
    install_portable_factorisations(table, ordered);
    KernelTable::for_each_type(
        [&]<class T>() { table.add<HostFrontalKernels<T>>(on.backend(), PlainTiles<T>::table); });
}

}  // namespace hornbeam::detail::reference
