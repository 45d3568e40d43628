#pragma once

#include <optional>
#include <string>

#include "cli/progress.hpp"
#include "hornbeam/matrix_market.hpp"
#include "hornbeam/problems.hpp"

namespace hornbeam::cli {

bool holds_complex(const MatrixMarketReader& file);

/// What MATRIX names: a generated problem, or a file of which only the header has been read.
class MatrixSource {
public:
    explicit MatrixSource(std::string name);

    [[nodiscard]] const std::string& name() const { return name_; }
    /// Empty for a generated problem.
    [[nodiscard]] const std::optional<MatrixMarketReader>& file() const { return file_; }
    [[nodiscard]] bool is_complex() const { return file_ && holds_complex(*file_); }

    /// Returns the matrix, with sorted rows and no duplicates. A file can be loaded only once.
    template <Value V>
    [[nodiscard]] Csr<V> load(const Executor& exec, Progress& progress) const {
        progress.begin(file_ ? "reading the matrix" : "generating the matrix");
        if (file_) return file_->read_csr<V>(exec);
        if constexpr (std::same_as<V, double>) {
            return generate_problem(exec, name_);
        } else {
            return clone<V>(exec, generate_problem(exec.master(), name_));
        }
    }

private:
    std::string name_;
    std::optional<MatrixMarketReader> file_;
};

/// The executor that is `named`, or else the best for this matrix.
std::string executor_for(const std::optional<std::string>& named, const MatrixSource& matrix);

/// Throws InvalidInput if `path` plainly cannot be written, so that no long work is done in vain.
void check_writable(const std::string& path);

/// Throws InvalidInput if writing the `output` of `flag` would replace `input`, which the message calls
/// `role`.
void check_distinct(std::string_view flag, const std::string& output, const std::string& input,
                    std::string_view role);

}  // namespace hornbeam::cli
