#include "cli/files.hpp"

#include <fmt/core.h>
#include <unistd.h>

#include <cerrno>
#include <filesystem>

#include "cli/launch.hpp"
#include "hornbeam/solver.hpp"

namespace hornbeam::cli {

namespace fs = std::filesystem;

namespace {

/// Without the name of a member, as in "system.mat:A".
std::string file_of(const std::string& name) {
    std::error_code absent;
    return fs::exists(name, absent) ? name : name.substr(0, name.rfind(':'));
}

}  // namespace

bool holds_complex(const MatrixMarketReader& file) {
    return file.header().field == MatrixMarketHeader::Field::complex;
}

MatrixSource::MatrixSource(std::string name) : name_(std::move(name)) {
    if (is_problem_name(name_)) return;
    std::error_code absent;
    if (name_.find(':') != std::string::npos && !fs::exists(file_of(name_), absent)) {
        std::string known;
        for (const std::string& problem : problem_names()) known += (known.empty() ? "" : ", ") + problem;
        throw InvalidInput(fmt::format("'{}' is neither a file nor a generated problem ({})", name_, known));
    }
    file_.emplace(name_);
}

// A small file is solved before a GPU has even started.
std::string executor_for(const std::optional<std::string>& named, const MatrixSource& matrix) {
    const auto& file = matrix.file();
    if (named || !file || rank_count() > 1) return named.value_or("auto");
    const MatrixMarketHeader& header = file->header();
    const Index triangles = header.symmetry == MatrixMarketHeader::Symmetry::general ? 1 : 2;
    return repays_gpu(make_executor("cpu"), header.size.rows, triangles * header.entries) ? "auto" : "cpu";
}

void check_writable(const std::string& path) {
    if (const std::string ending = fs::path(path).extension();
        ending == ".npy" || ending == ".npz" || ending == ".mat")
        throw InvalidInput(fmt::format("cannot write '{}': matrices are written as Matrix Market, and not {}",
                                       path, ending));
    std::error_code absent;
    const fs::file_status status = fs::status(path, absent);
    if (fs::is_directory(status)) throw InvalidInput(fmt::format("cannot write '{}': it is a folder", path));
    // Appending "." makes the check fail if the parent is a file, and gives the current folder for a bare
    // name.
    const fs::path needed = fs::exists(status) ? fs::path(path) : fs::path(path).parent_path() / ".";
    if (access(needed.c_str(), W_OK) != 0) {
        throw InvalidInput(
            fmt::format("cannot write '{}': {}", path, std::generic_category().message(errno)));
    }
}

void check_distinct(std::string_view flag, const std::string& output, const std::string& input,
                    std::string_view role) {
    std::error_code absent;
    if (fs::is_regular_file(output, absent) && fs::equivalent(output, file_of(input), absent)) {
        throw InvalidInput(fmt::format("{} '{}' would overwrite {}", flag, output, role));
    }
}

}  // namespace hornbeam::cli
