#pragma once

// The files of those options that JSON cannot hold, from flags or from a replay.

#include <map>
#include <vector>

#include "cli/commands.hpp"
#include "cli/files.hpp"
#include "hornbeam/json.hpp"

namespace hornbeam::cli {

struct OptionFile {
    /// Decides how the file is read, and how ranks share its rows.
    enum class Kind { matrix, vectors, coordinates, labels, indices };

    Kind kind;
    std::string field;  ///< As attach_vectors() takes it.
    std::string name;   ///< The flag, or the name that the replay gives the file.
    std::string role;   ///< For messages, such as "the near-nullspace".
    std::string path;
    MatrixMarketReader reader{path, {}, kind == Kind::matrix ? FileRole::matrix : FileRole::vectors};
};

/// Opens the files of the flags, and those of `stored` whose fields `options` still has. `stored` is a
/// replay's paths, by name. They are in the order in which to attach them. Throws InvalidInput for a flag
/// that no method takes.
std::vector<OptionFile> open_option_files(const SolveCommand& command, const SolverOptions& options,
                                          const std::map<std::string, std::string>& stored);

/// Throws InvalidInput if a flag's file does not suit a matrix with so many rows.
void check_shape(const OptionFile& file, Index rows);

/// Throws InvalidInput, naming the file, for an entry that is no integer.
IndexArray as_integers(const Executor& exec, const Dense<double>& numbers, const std::string& path);

template <class Operands>
void attach_files(SolverOptions& options, const std::vector<OptionFile>& files, const Operands& operands) {
    using Kind = OptionFile::Kind;
    const Executor& exec = operands.exec;
    std::optional<typename Operands::Gradient> gradient;
    for (const OptionFile& file : files) {
        const MatrixMarketReader& reader = file.reader;
        if (file.kind == Kind::matrix) {
            attach_matrix(options, file.field,
                          gradient.emplace(operands.template read_matrix<double>(reader)));
        } else if (file.kind == Kind::coordinates) {
            attach_vectors(options, file.field, operands.read_coordinates(reader, gradient));
        } else if (file.kind == Kind::labels) {
            attach_indices(options, file.field,
                           as_integers(exec, operands.template read_vectors<double>(reader), file.path));
        } else if (file.kind == Kind::indices) {
            attach_indices(options, file.field,
                           as_integers(exec, reader.read_dense<double>(exec.master()), file.path));
        } else if (holds_complex(reader)) {
            attach_vectors(options, file.field, operands.template read_vectors<std::complex<double>>(reader));
        } else {
            attach_vectors(options, file.field, operands.template read_vectors<double>(reader));
        }
    }
}

}  // namespace hornbeam::cli
