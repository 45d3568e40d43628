#include "cli/option_files.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <cmath>

#include "cli/launch.hpp"

namespace hornbeam::cli {
namespace {

using Kind = OptionFile::Kind;

struct FileFlag {
    std::optional<std::string> SolveCommand::*path;
    Kind kind;
    const char* field;
    const char* name;
    const char* role;
    const char* preconditioners;  ///< Those that take it.
};

constexpr std::array<FileFlag, 5> file_flags{{
    {&SolveCommand::nullspace, Kind::vectors, "nullspace", "--nullspace", "the nullspace", ""},
    {&SolveCommand::near_nullspace, Kind::vectors, "near_nullspace", "--near-nullspace", "the near-nullspace",
     "amg or field_split"},
    {&SolveCommand::fields, Kind::labels, "fields", "--fields", "the list of fields", "field_split"},
    {&SolveCommand::coordinates, Kind::coordinates, "coordinates", "--coordinates",
     "the table of coordinates", "amg, ams or field_split"},
    {&SolveCommand::discrete_gradient, Kind::matrix, "discrete_gradient", "--discrete-gradient",
     "the discrete gradient", "ams"},
}};

/// For a name such as "vectors.preconditioner.coordinates". Empty for a replay's other files.
std::optional<Kind> kind_of_stored(std::string_view name) {
    if (name.starts_with("matrix.")) return Kind::matrix;
    if (name.starts_with("vectors."))
        return name.ends_with(".coordinates") ? Kind::coordinates : Kind::vectors;
    if (name.starts_with("indices.")) return name.ends_with(".fields") ? Kind::labels : Kind::indices;
    return {};
}

bool has_field(SolverOptions options, std::string_view field, Kind kind) {
    try {
        if (kind == Kind::matrix) {
            attach_matrix(options, field, {});
        } else if (kind == Kind::labels || kind == Kind::indices) {
            attach_indices(options, field, Array<Index>(make_executor("reference"), 0));
        } else {
            attach_vectors(options, field, {});
        }
        return true;
    } catch (const InvalidInput&) {
        return false;
    }
}

}  // namespace

std::vector<OptionFile> open_option_files(const SolveCommand& command, const SolverOptions& options,
                                          const std::map<std::string, std::string>& stored) {
    std::vector<OptionFile> files;
    for (const auto& [name, path] : stored) {
        const std::optional<Kind> kind = kind_of_stored(name);
        const std::string field = name.substr(name.find('.') + 1);
        // A flag may have replaced the method that had this field.
        if (!kind || !has_field(options, field, *kind)) continue;
        if (rank_count() > 1 && name.find(".solvers.") != std::string::npos)
            throw Unsupported(fmt::format("{} has the rows of one field alone; replay it on one rank", path));
        files.push_back({*kind, field, name, "the replay's " + field, path});
    }
    for (const FileFlag& flag : file_flags) {
        const std::optional<std::string>& path = command.*flag.path;
        if (!path) continue;
        if (!has_field(options, flag.field, flag.kind)) {
            if (*flag.preconditioners == 0)
                throw InvalidInput(fmt::format("{}: this solver takes none", flag.name));
            throw InvalidInput(fmt::format("{}: it needs --preconditioner {}, or --solver auto", flag.name,
                                           flag.preconditioners));
        }
        if (flag.path == &SolveCommand::nullspace && *path == constant_nullspace) continue;
        files.push_back({flag.kind, flag.field, flag.name, flag.role, *path});
    }
    // Ranks share the coordinates as they do the gradient's columns. A flag still follows the file that it
    // overrides.
    std::ranges::stable_sort(files, {}, &OptionFile::kind);
    return files;
}

void check_shape(const OptionFile& file, Index rows) {
    if (!file.name.starts_with("--")) return;
    const Size size = file.reader.header().size;
    const auto require = [&](bool holds, std::string_view wanted) {
        if (holds) return;
        throw InvalidInput(fmt::format("{}: {} is {} x {}, but needs {}", file.path, file.role, size.rows,
                                       size.columns, wanted));
    };
    if (file.kind == Kind::coordinates) {
        require(size.columns == 2 || size.columns == 3, "a row for each point, and 2 or 3 columns");
    } else if (file.kind == Kind::labels) {
        require(size == Size(rows, 1), fmt::format("{} rows and one column", rows));
    } else {
        require(size.rows == rows && size.columns > 0, fmt::format("{} rows and a column or more", rows));
    }
}

IndexArray as_integers(const Executor& exec, const Dense<double>& numbers, const std::string& path) {
    std::vector<Index> integers;
    for (const double number : numbers.to_vector()) {
        if (!(std::abs(number) <= 0x1p53) || number != std::floor(number))
            throw InvalidInput(fmt::format("{}: {} is no integer of at most 2^53", path, number));
        integers.push_back(static_cast<Index>(number));
    }
    return Array<Index>(exec, integers);
}

}  // namespace hornbeam::cli
