#pragma once

// A job is the work on one batch, written once for all backends. A backend runs it on groups. A group solves
// one system in each of its lanes, and shares each step among its workers. Lanes are those of a SIMD
// register, or GPU threads. A group supplies:
//
//   Value                     a value of each lane that the calling thread has: a T, or a T of vectors
//   slots()                   the job's scratch, with operator[] for slot_count Values
//   kept(memory, count)       the same for this group's part of memory that outlasts the job
//   for_each(count, f), wait(), fold<S>(count, f)    as for a Team, over the workers
//   any(mask)                 waits, and says whether the mask is set in any lane
//   reader(view)              a function from a column to its Value, in the rows of this group's systems
//   for_each_lane(f)          calls f(lane, system) for each of this thread's lanes that has a system
//   in_lane(value, lane)      the scalar of one lane

#include "core/base/sums.hpp"
#include "core/base/views.hpp"
#include "core/runtime/buffer.hpp"
#include "hornbeam/batch.hpp"

namespace hornbeam::detail {

/// Exact factors that leave a larger relative residual are taken to be those of a singular matrix.
template <class R>
HB_INLINE R loosest_residual() {
    return std::sqrt(std::sqrt(epsilon<R>));
}

using BatchColumn = std::uint16_t;

template <class T>
struct BatchSystems {
    int rows;
    int entries;
    const int* starts;
    const BatchColumn* columns;
    bool has_duplicates;
    Strided<const T> values;
    Strided<const T> b;
    Strided<T> x;
    /// The `count` systems to solve, or null for the first so many.
    const Index* chosen;
    Index count;
    double tolerance;
    bool is_strict;
    Status* statuses;
    float* residuals;
    std::int32_t* iterations;

    /// Past the end it repeats the last, so that spare lanes have something to read.
    [[nodiscard]] HB_INLINE Index system(Index place) const {
        place = smaller(place, count - 1);
        return chosen != nullptr ? chosen[place] : place;
    }
};

/// Straight-line code on slots. The tasks of a stage do not depend on each other.
struct SlotProgram {
    /// Subtracts its terms from a slot, and then multiplies that by slot `finish`.
    struct Task {
        static constexpr int keeps = -1;
        static constexpr int inverts = -2;

        int target;
        int finish;
        int first_term;
        int end_term;
    };
    struct alignas(8) Term {
        int left;
        int right;
    };

    int stages = 0;
    const int* stage_starts = nullptr;
    const Task* tasks = nullptr;
    const Term* terms = nullptr;
};

/// LU factors in slots. The sparse head runs as programs, and the last `tail` pivots as a dense matrix. The
/// diagonal holds the inverses of the pivots. A solve works on the slots that follow the factors.
struct EliminationView {
    int factor_slots = 0;
    int tail = 0;
    int tail_start = 0;  ///< Row by row.
    int tail_pitch = 0;
    const int* entry_slots = nullptr;
    /// Where each row and each unknown comes in the order of elimination.
    const int* row_places = nullptr;
    const int* column_places = nullptr;
    SlotProgram factor{};
    SlotProgram forward{};
    SlotProgram backward{};
};

template <class T>
struct LuJob {
    enum class Mode { factor_and_solve, factor, solve };

    BatchSystems<T> systems;
    EliminationView plan;
    Mode mode;
    T* kept;  ///< The factors, for the last two modes.

    [[nodiscard]] int slot_count() const { return plan.factor_slots + 2 * systems.rows; }
};

/// Dense LU with partial pivoting, in groups of one lane.
template <class T>
struct PivotingJob {
    BatchSystems<T> systems;

    [[nodiscard]] HB_INLINE int pitch() const { return (systems.rows + 1) | 1; }
    [[nodiscard]] int slot_count() const { return (pitch() + 1) * systems.rows; }
};

/// A pattern without duplicates, in slices of rows whose entries are interleaved.
struct SlicedView {
    int slot_count;
    int slice_rows;
    const int* row_firsts;
    const BatchColumn* row_lengths;
    const BatchColumn* columns;  ///< For each slot.
    const int* entry_slots;      ///< For each of the caller's entries.
    const int* mirror_slots;     ///< For each slot, or −1.
    const int* diagonal_slots;   ///< For each row, or −1.
};

/// In groups of one lane.
template <class T>
struct KrylovJob {
    BatchSystems<T> systems;
    SlicedView matrix;
    EliminationView ilu;
    BatchMethod method;
    BatchPreconditioner preconditioner;
    int max_iterations;
    int restart;

    /// The preconditioner's come first.
    [[nodiscard]] HB_INLINE int first_matrix_slot() const { return ilu.factor_slots + systems.rows; }
    [[nodiscard]] HB_INLINE int vectors() const {
        return method == BatchMethod::cg ? 4 : method == BatchMethod::gmres ? restart + 3 : 7;
    }
    [[nodiscard]] int slot_count() const {
        const int small = method == BatchMethod::gmres ? (restart + 1) * (restart + 3) : 0;
        return first_matrix_slot() + matrix.slot_count + vectors() * systems.rows + small;
    }
};

/// Each job may enlarge the scratch, which is kept for the next.
template <class T>
class BatchKernels : public KernelSet<BatchKernels<T>> {
public:
    /// The most lanes that a group has. Kept factors need room for a multiple of so many systems.
    static constexpr int most_lanes = 32;

    /// How many of LU's multiply-adds take as long as one in a Krylov method, for so many slots.
    [[nodiscard]] virtual double lu_advantage(int slot_count) const = 0;
    [[nodiscard]] virtual int slice_rows() const = 0;

    virtual void run(const LuJob<T>& job, Buffer<std::byte>& scratch) const = 0;
    virtual void run(const PivotingJob<T>& job, Buffer<std::byte>& scratch) const = 0;
    virtual void run(const KrylovJob<T>& job, Buffer<std::byte>& scratch) const = 0;
};

}  // namespace hornbeam::detail
