#pragma once

// The C interface's handles and errors, as the plug-ins hold them.

#include <hornbeam/hornbeam_mpi.h>

#include <memory>
#include <stdexcept>
#include <string>

namespace hornbeam::plugin {

class Failure : public std::runtime_error {
public:
    explicit Failure(hornbeam_status status) : std::runtime_error(hornbeam_last_error()), status_(status) {}
    [[nodiscard]] hornbeam_status status() const { return status_; }

private:
    hornbeam_status status_;
};

/// Failing to converge is no error.
inline void check(hornbeam_status status) {
    if (status != HORNBEAM_SUCCESS && status != HORNBEAM_NOT_CONVERGED) throw Failure(status);
}

template <class T, void (*Destroy)(T*)>
class Handle {
public:
    /// Calls one of the functions whose last argument is the place for a new handle.
    template <class Create, class... Arguments>
    static Handle from(Create create, const Arguments&... arguments) {
        T* made = nullptr;
        check(create(arguments..., &made));
        Handle handle;
        handle.pointer_.reset(made, Destroy);
        return handle;
    }

    operator T*() const { return pointer_.get(); }

private:
    std::shared_ptr<T> pointer_;
};

using Assembler = Handle<hornbeam_assembler, hornbeam_assembler_destroy>;
using Executor = Handle<hornbeam_executor, hornbeam_executor_destroy>;
using Matrix = Handle<hornbeam_matrix, hornbeam_matrix_destroy>;
using Options = Handle<hornbeam_options, hornbeam_options_destroy>;
using Partition = Handle<hornbeam_mpi_partition, hornbeam_mpi_partition_destroy>;
using Solver = Handle<hornbeam_solver, hornbeam_solver_destroy>;

/// The executor of this name, or without one the better for a system of this global size that lies on the
/// host. `comm` is MPI_COMM_NULL for one process.
inline Executor executor_for(std::string name, MPI_Comm comm, std::int64_t rows, std::int64_t entries) {
    if (name.empty()) {
        int repays = 0;
        check(hornbeam_repays_gpu(Executor::from(hornbeam_executor_create, "cpu", nullptr), rows, entries,
                                  &repays));
        // Ranks may differ in their cores.
        if (comm != MPI_COMM_NULL) MPI_Allreduce(MPI_IN_PLACE, &repays, 1, MPI_INT, MPI_MIN, comm);
        name = repays != 0 ? "auto" : "cpu";
    }
    return comm == MPI_COMM_NULL ? Executor::from(hornbeam_executor_create, name.c_str(), nullptr)
                                 : Executor::from(hornbeam_mpi_executor_create, name.c_str(), comm, nullptr);
}

}  // namespace hornbeam::plugin
