// Flags edit the JSON form, so that the library checks every value.

#include "cli/choose_options.hpp"

#include <fmt/core.h>

#include <cerrno>
#include <charconv>
#include <cmath>
#include <fstream>
#include <nlohmann/json.hpp>

#include "hornbeam/json.hpp"

namespace hornbeam::cli {
namespace {

using Json = nlohmann::json;

Json as_json(const SolverOptions& options) { return Json::parse(to_json(options)); }

SolverOptions as_options(const Json& json) {
    return options_from_json(json.dump(-1, ' ', false, Json::error_handler_t::replace));
}

std::string method_of(const Json& json) { return json.is_string() ? json : json.at("method"); }

/// Whether Auto is left to choose its preconditioner.
bool is_free_auto(const Json& json) {
    return method_of(json) == "auto" && json.contains("preconditioner") && json["preconditioner"] == "none";
}

/// The last method of a chain.
Json& innermost(Json& json) {
    return json.contains("preconditioner") && !is_free_auto(json) ? innermost(json["preconditioner"]) : json;
}

SolverOptions read_config(const std::string& path) {
    // One byte past the library's limit, so that an endless file is refused too.
    std::string text((std::size_t{1} << 20) + 1, '\0');
    std::ifstream file(path, std::ios::binary);
    file.read(text.data(), std::ssize(text));
    if (!file.is_open() || file.bad()) {
        throw InvalidInput("cannot read the file: " + std::generic_category().message(errno));
    }
    text.resize(static_cast<std::size_t>(file.gcount()));
    return options_from_json(text);
}

template <class Number>
bool parse(std::string_view text, Number& number) {
    const char* const last = text.data() + text.size();
    const auto [end, error] = std::from_chars(text.data(), last, number);
    return error == std::errc() && end == last;
}

Json as_number(const std::string& text) {
    if (Index whole = 0; parse(text, whole)) return whole;
    if (double real = 0; parse(text, real) && std::isfinite(real)) return real;
    throw InvalidInput("not a finite number");
}

/// The method `name`, with Jacobi unless it has a default preconditioner of its own or takes none. Lsmr gets
/// none either, since one would change which of several solutions it finds.
SolverOptions default_solver(const std::string& name) {
    SolverOptions options = as_options(name);
    if (options.get_if<Lsmr>() == nullptr && options.get_if<Auto>() == nullptr &&
        as_json(options).value("preconditioner", Json()) == "none") {
        options.preconditioner() = Jacobi{};
    }
    return options;
}

/// The method `name`, with those fields of `options` that it has too.
SolverOptions with_solver(const SolverOptions& options, const std::string& name) {
    const Json before = as_json(options);
    if (method_of(before) == name) return options;
    Json after = as_json(as_options(name));
    for (const auto& [key, value] : before.items()) {
        const bool is_chosen_anew = key == "preconditioner" && (name == "auto" || is_free_auto(before));
        if (key != "method" && !is_chosen_anew && after.contains(key)) after[key] = value;
    }
    return as_options(after);
}

/// Replaces the preconditioner. If `options` already has that one, its fields are kept.
SolverOptions with_preconditioner(const SolverOptions& options, const std::string& name) {
    Json json = as_json(options);
    if (!json.contains("preconditioner")) {
        if (name == "none") return options;
        throw InvalidInput(method_of(json) + " takes no preconditioner");
    }
    if (method_of(json["preconditioner"]) != name) json["preconditioner"] = name;
    return as_options(json);
}

SolverOptions with_stop(const SolverOptions& options, const char* key, const std::string& number) {
    Json json = as_json(options);
    json["stop"][key] = as_number(number);
    return as_options(json);
}

SolverOptions with_block_size(const SolverOptions& options, const std::string& number) {
    if (!has_amg(options)) throw InvalidInput(std::string(only_with_amg));
    Json json = as_json(options);
    innermost(json)["block_size"] = as_number(number);
    return as_options(json);
}

}  // namespace

SolverOptions choose_options(const OptionFlags& flags, const SolverOptions* stored) {
    // GMRES takes any preconditioner.
    SolverOptions options = stored != nullptr      ? *stored
                            : flags.preconditioner ? SolverOptions(Gmres{})
                                                   : Auto{};
    const auto apply = [&](const char* flag, const std::optional<std::string>& value, const auto& edit) {
        try {
            if (value) options = edit(*value);
        } catch (const InvalidInput& error) {
            throw InvalidInput(fmt::format("{} {}: {}", flag, *value, error.what()));
        }
    };
    using Text = const std::string&;
    apply("--config", flags.config, read_config);
    apply("--solver", flags.solver, [&](Text name) {
        return flags.config || stored != nullptr ? with_solver(options, name) : default_solver(name);
    });
    apply("--preconditioner", flags.preconditioner,
          [&](Text name) { return with_preconditioner(options, name); });
    apply("--tol", flags.tolerance, [&](Text number) { return with_stop(options, "tolerance", number); });
    apply("--max-iterations", flags.max_iterations,
          [&](Text number) { return with_stop(options, "max_iterations", number); });
    apply("--time-limit", flags.time_limit,
          [&](Text number) { return with_stop(options, "time_limit", number); });
    apply("--block-size", flags.block_size, [&](Text number) { return with_block_size(options, number); });
    return options;
}

bool has_amg(const SolverOptions& options) {
    Json json = as_json(options);
    const std::string method = method_of(innermost(json));
    return method == "amg" || method == "auto";
}

Index block_size_of(const SolverOptions& options) {
    Json json = as_json(options);
    const Json& method = innermost(json);
    return method.contains("block_size") && method["block_size"].is_number()
               ? method["block_size"].get<Index>()
               : 1;
}

}  // namespace hornbeam::cli
