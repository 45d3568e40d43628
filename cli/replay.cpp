#include "cli/replay.hpp"

#include <fmt/core.h>

#include <cmath>
#include <filesystem>
#include <fstream>
#include <nlohmann/json.hpp>

#include "hornbeam/json.hpp"

namespace hornbeam::cli {
namespace {

constexpr int latest_format = 1;

Replay read_manifest(const std::filesystem::path& manifest) {
    const auto json =
        nlohmann::json::parse(std::ifstream(manifest), [](int depth, auto /*event*/, auto& /*value*/) {
            if (depth > 128) throw InvalidInput("it has more than 128 levels of brackets");
            return true;
        });
    if (json.at("format") != latest_format) {
        throw InvalidInput(fmt::format("its format is {}, but this release reads format {}",
                                       json.at("format").dump(), latest_format));
    }
    Replay replay{options_from_json(json.at("solver").dump()), json.at("precision"), {}};
    if (replay.precision != "float" && replay.precision != "double")
        throw InvalidInput("its precision must be float or double");
    for (const std::filesystem::path name : json.at("files").get<std::vector<std::string>>())
        replay.files[name.stem()] = manifest.parent_path() / name.filename();
    if (!replay.files.contains("matrix") || !replay.files.contains("rhs"))
        throw InvalidInput("its files must include matrix.mtx and rhs.mtx");
    return replay;
}

IndexArray read_indices(const std::string& path, const Executor& exec) {
    std::vector<Index> indices;
    for (const double number : read_dense<double>(exec.master(), path).to_vector()) {
        if (!(std::abs(number) <= 0x1p53) || number != std::floor(number))
            throw InvalidInput(fmt::format("{}: {} is no index", path, number));
        indices.push_back(static_cast<Index>(number));
    }
    return Array<Index>(exec, indices);
}

}  // namespace

std::optional<Replay> Replay::find(const std::string& folder) {
    const auto manifest = std::filesystem::path(folder) / "replay.json";
    if (std::error_code absent; !std::filesystem::is_regular_file(manifest, absent)) return {};
    try {
        return read_manifest(manifest);
    } catch (const std::exception& error) {
        throw InvalidInput(fmt::format("{}: {}", manifest.string(), error.what()));
    }
}

SolveCommand Replay::complete(SolveCommand command) const {
    command.matrix = files.at("matrix");
    const auto fill = [&](std::optional<std::string>& flag, const char* name) {
        if (!flag && files.contains(name)) flag = files.at(name);
    };
    fill(command.rhs, "rhs");
    fill(command.guess, "guess");
    fill(command.preconditioner_matrix, "preconditioner-matrix");
    if (!command.precision) command.precision = precision;
    return command;
}

std::string Replay::array_names() const {
    std::string names;
    for (const auto& [name, path] : files) {
        if (name.starts_with("vectors.") || name.starts_with("indices."))
            names += (names.empty() ? "" : ", ") + name;
    }
    return names.empty() ? "empty" : names;
}

void Replay::attach_arrays(SolverOptions& chosen, const Executor& exec,
                           const std::function<Basis(const MatrixMarketReader&)>& read_vectors) const {
    for (const auto& [name, path] : files) {
        const std::string field = name.substr(name.find('.') + 1);
        const auto attach = [&](const auto& call, const auto& array) {
            try {
                call(chosen, field, array);
            } catch (const InvalidInput&) {
                // A flag has replaced the method that had this field.
            }
        };
        if (name.starts_with("vectors.")) attach(attach_vectors, read_vectors(MatrixMarketReader(path)));
        if (name.starts_with("indices.")) attach(attach_indices, read_indices(path, exec));
    }
}

}  // namespace hornbeam::cli
