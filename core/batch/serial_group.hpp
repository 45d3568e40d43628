#pragma once

#include "core/batch/batch_kernels.hpp"

namespace hornbeam::detail {

/// The workers of a group that is one thread.
struct OneWorker {
    HB_KERNEL static void wait() {}

    template <class F>
    HB_KERNEL static void for_each(int count, const F& f) {
        for (int k = 0; k < count; ++k) f(k);
    }
    template <class S, class F>
    HB_KERNEL static S fold(Index count, const F& f) {
        S total{};
        for (int k = 0; k < count; ++k) f(total, k);
        return total;
    }
};

/// A group of one lane and one worker.
template <class T>
class SerialGroup : public OneWorker {
public:
    using Value = T;
    static constexpr int lanes = 1;

    HB_KERNEL SerialGroup(const BatchSystems<T>& systems, Index place, void* scratch)
        : place_(place), system_(systems.system(place)), slots_(static_cast<T*>(scratch)) {}

    [[nodiscard]] HB_KERNEL T* slots() const { return slots_; }
    [[nodiscard]] HB_KERNEL T* kept(T* memory, int count) const { return memory + place_ * count; }
    HB_KERNEL static bool any(bool mask) { return mask; }

    [[nodiscard]] HB_KERNEL auto reader(Strided<const T> view) const {
        return [row = &view(system_, 0), stride = view.strides.column](int column) {
            return row[column * stride];
        };
    }
    template <class F>
    HB_KERNEL void for_each_lane(const F& f) const {
        f(0, system_);
    }
    template <class V>
    HB_KERNEL static V in_lane(V value, int /*lane*/) {
        return value;
    }

private:
    Index place_;
    Index system_;
    T* slots_;
};

/// Runs a job's groups from `first` to `last`, one after another.
template <class Group, class Job>
void run_groups(const Job& job, Index first, Index last, void* scratch) {
    for (Index place = first; place < last; ++place) run_job(Group(job.systems, place, scratch), job);
}

}  // namespace hornbeam::detail
