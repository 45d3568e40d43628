#pragma once

#include "omp/thread_team.hpp"

namespace hornbeam::detail::omp {

/// The use of one of the process's teams, for a scope.
///
/// All executors borrow from the same few teams, which start when first needed, so the number of threads
/// follows that of the CPUs, and not that of executors or callers. A caller that finds none free works alone.
/// The teams end with the process or when the library is unloaded, and a forked child starts new ones.
class BorrowedTeam {
public:
    explicit BorrowedTeam(const Cores& cores);
    BorrowedTeam(const BorrowedTeam&) = delete;
    BorrowedTeam& operator=(const BorrowedTeam&) = delete;
    ~BorrowedTeam();

    void run(const StagedJob& stages) const;

private:
    int members_;
    bool may_spin_;
    int number_ = -1;
    ThreadTeam* team_ = nullptr;
};

}  // namespace hornbeam::detail::omp
