#include "core/batch/lu_job.hpp"
#include "core/batch/serial_group.hpp"
#include "omp/simd/batch_table.hpp"
#include "omp/simd/vector.hpp"

namespace hornbeam::detail::omp::HORNBEAM_ISA {
namespace {

/// A group with a system in each lane of a vector. Complex values have one vector for each part.
template <class T>
class VectorGroup : public OneWorker {
    using V = Vector<T>;

public:
    using Value = WithPrecision<T, V>;
    static constexpr int lanes = values_per_vector<Real<T>>;

    VectorGroup(const BatchSystems<T>& systems, Index place, void* scratch)
        : place_(place),
          live_(static_cast<int>(smaller<Index>(lanes, systems.count - place * lanes))),
          slots_(static_cast<Value*>(scratch)) {
        for (int lane = 0; lane < lanes; ++lane) systems_[lane] = systems.system(place * lanes + lane);
    }

    [[nodiscard]] Value* slots() const { return slots_; }
    [[nodiscard]] Value* kept(T* memory, int count) const {
        return reinterpret_cast<Value*>(memory) + place_ * count;
    }

    template <class Mask>
    static bool any(Mask mask) {
        bool is_set = false;
        unrolled<lanes>([&](int lane) { is_set = is_set || mask[lane] != 0; });
        return is_set;
    }

    [[nodiscard]] auto reader(Strided<const T> view) const {
        std::array<const T*, lanes> rows;
        for (int lane = 0; lane < lanes; ++lane) rows[lane] = &view(systems_[lane], 0);
        return [rows, stride = view.strides.column](int column) {
            const Index offset = column * stride;
            return from_parts<Value>(generate<V>([&](int lane) { return real(rows[lane][offset]); }),
                                     generate<V>([&](int lane) { return imag(rows[lane][offset]); }));
        };
    }
    template <class F>
    void for_each_lane(const F& f) const {
        for (int lane = 0; lane < live_; ++lane) f(lane, systems_[lane]);
    }
    static Real<T> in_lane(V value, int lane) { return value[lane]; }
    static Complex<Real<T>> in_lane(Complex<V> value, int lane) { return {value.re[lane], value.im[lane]}; }

private:
    Index place_;
    int live_;
    Value* slots_;
    std::array<Index, lanes> systems_;
};

/// Flattened, so that no inline function is left in this instruction set for other code to call.
template <class T>
[[gnu::flatten]] void run_lanes(const LuJob<T>& job, Index first, Index last, void* scratch) {
    run_groups<VectorGroup<T>>(job, first, last, scratch);
}

template <class T>
constexpr LaneLu<T> lane_lu{VectorGroup<T>::lanes, run_lanes<T>};

}  // namespace

constinit const BatchTable batches{lane_lu<float>, lane_lu<double>, lane_lu<Complex<float>>,
                                   lane_lu<Complex<double>>};

}  // namespace hornbeam::detail::omp::HORNBEAM_ISA
