#pragma once

#include "core/matrix/dense/staging.hpp"

namespace hornbeam::detail {

/// An argument on the solver's executor. Unlike a plain StagedArgument, it leaves row-major blocks as they
/// are.
template <class T>
class StagedRows {
    using Rows = Dense<Public<T>>;

public:
    Strided<const T> read(Backend& backend, const Rows& rows, const TransferListener& listener) {
        return restored(rows, staged_.read(backend, by_columns(rows), "an argument", listener));
    }
    Strided<T> write(Backend& backend, const Rows& rows) {
        return restored(rows, staged_.write(backend, by_columns(rows), false, "x", {}));
    }
    void write_back(Backend& backend, const Rows& rows, const TransferListener& listener) {
        staged_.write_back(backend, by_columns(rows), "x", listener);
    }

    static bool is_row_major(const Rows& rows) { return rows.strides().column == 1 && rows.columns() > 1; }
    static Rows by_columns(const Rows& rows) { return is_row_major(rows) ? rows.transposed() : rows; }

private:
    template <class U>
    static Strided<U> restored(const Rows& rows, MultiVectorView<U> view) {
        return {view.data, rows.size(),
                is_row_major(rows) ? Strides{view.stride, 1} : Strides{1, view.stride}};
    }

    StagedArgument<T> staged_;
};

}  // namespace hornbeam::detail
