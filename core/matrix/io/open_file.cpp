// Tells a file's format by its first bytes, and hands it to its reader.

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <filesystem>

#include "core/matrix/io/archive.hpp"
#include "core/matrix/io/decoded.hpp"
#include "core/matrix/io/scanner.hpp"

namespace hornbeam::detail::io {
namespace {

using namespace std::string_view_literals;

struct KnownFormat {
    std::string_view magic;
    std::string_view name;
    std::string_view advice;
};

constexpr std::string_view unpack = "unpack it first";
constexpr std::string_view save_again = "save the matrix as Matrix Market, .npz or .npy";
constexpr std::string_view use_binary_viewer = "write it with PETSc's binary viewer";
constexpr std::array refused_formats{
    KnownFormat{"BZh", "compressed with bzip2", unpack},
    KnownFormat{"\xFD"
                "7zXZ",
                "compressed with xz", unpack},
    KnownFormat{"\x28\xB5\x2F\xFD", "compressed with Zstandard", unpack},
    KnownFormat{"\x1F\x8B", "gzipped twice", unpack},
    KnownFormat{"7z\xBC\xAF", "a 7-Zip archive", unpack},
    KnownFormat{"Rar!", "a RAR archive", unpack},
    KnownFormat{"\x89HDF", "an HDF5 file", save_again},
    KnownFormat{"PAR1", "a Parquet file", save_again},
    KnownFormat{"\x80\x02", "a Python pickle", save_again},
    KnownFormat{"\x80\x03", "a Python pickle", save_again},
    KnownFormat{"\x80\x04", "a Python pickle", save_again},
    KnownFormat{"\x80\x05", "a Python pickle", save_again},
    KnownFormat{"# Created by Octave", "in Octave's text format", "save it with -v7"},
    KnownFormat{"%Mat Object:", "PETSc's text output", use_binary_viewer},
    KnownFormat{"Mat Object:", "PETSc's text output", use_binary_viewer},
    KnownFormat{"Vec Object:", "PETSc's text output", use_binary_viewer},
};

/// "FILE:NAME" names a member, unless a file has that whole name.
Request request_for(const std::string& name, FileRole role, const ReadLimits& limits) {
    const std::size_t colon = name.rfind(':');
    std::error_code absent;
    if (colon == std::string::npos || std::filesystem::exists(name, absent) ||
        !std::filesystem::exists(name.substr(0, colon), absent))
        return {name, "", role, limits};
    return {name.substr(0, colon), name.substr(colon + 1), role, limits};
}

bool is_tar(std::string_view start) { return start.size() > 262 && start.substr(257).starts_with("ustar"); }

/// A class number that is 1,211,214 for a vector and 1,211,216 for a matrix, of four or eight bytes.
bool is_petsc(std::string_view start) {
    if (start.starts_with("\0\0\0\0"sv)) start.remove_prefix(4);
    return start.starts_with("\0\x12\x7B\x4E"sv) || start.starts_with("\0\x12\x7B\x50"sv);
}

/// The third line starts with the matrix's type, such as "RSA".
bool is_rutherford_boeing(std::string_view start) {
    if (start.starts_with('%')) return false;
    for (int line = 0; line < 2; ++line)
        start.remove_prefix(std::min(start.find('\n'), start.size() - 1) + 1);
    const auto is_in = [&](std::size_t at, std::string_view letters) {
        return letters.find(start[at]) != std::string_view::npos;
    };
    return start.size() > 3 && is_in(0, "RCPIQrcpiq") && is_in(1, "SUHZRsuhzr") && is_in(2, "AEae") &&
           is_in(3, " ");
}

/// No banner comes before the first number.
bool is_number_list(std::string_view start) {
    std::string text(start);
    std::ranges::transform(text, text.begin(), [](char c) {
        return c >= 'A' && c <= 'Z' ? static_cast<char>(c - 'A' + 'a') : c;
    });
    const std::size_t first = text.find_first_not_of(" \t\r\n\xEF\xBB\xBF");
    return first != std::string::npos && text.find("matrixmarket") == std::string::npos &&
           text.find('\0') == std::string::npos &&
           "#%+-.0123456789(\"ni"sv.find(text[first]) != std::string_view::npos;
}

/// SuiteSparse packs NAME/NAME.mtx, and beside it such files as NAME_b.mtx.
ByteSource tar_member(ByteSource bytes, const Request& request) {
    const auto archive = std::make_shared<Archive>(std::move(bytes));
    std::vector<Member> passed;
    while (const std::optional<std::string> name = archive->next()) {
        const std::filesystem::path path(*name);
        const std::string stem = path.stem();
        if (stem.starts_with("._")) continue;  // macOS adds these.
        const std::string folder = path.parent_path().filename();
        const std::string wanted = !request.member.empty()            ? request.member
                                   : request.role == FileRole::matrix ? folder
                                                                      : "b";
        if (stem == wanted || stem == fmt::format("{}_{}", folder, wanted) || path.filename() == wanted)
            return ByteSource([archive](char* into, std::size_t most) { return archive->read(into, most); });
        if (passed.size() < 100) passed.push_back({stem, false, {}});
    }
    refuse_members(passed, request);
}

std::optional<Decoded> decode_binary(ByteSource& bytes, std::string_view start, const Request& request) {
    if (is_petsc(start)) return read_petsc(bytes, request);
    if (start.starts_with("\x93NUMPY")) return read_npy(bytes, request);
    if (start.starts_with("PK\x03\x04")) return read_npz(std::move(bytes), request);
    if (start.starts_with("MATLAB ")) return read_mat(request);
    for (const auto& [magic, name, advice] : refused_formats) {
        if (start.starts_with(magic))
            throw BadLine(fmt::format("the file is {}, which cannot be read; {}", name, advice));
    }
    return {};
}

}  // namespace

MatrixMarketFile::MatrixMarketFile(std::string name, const ReadLimits& read_limits, FileRole role)
    : path(std::move(name)), limits(read_limits) {
    constexpr std::size_t telling_bytes = 512;
    Request request = request_for(path, role, limits);
    ByteSource bytes = ByteSource::open(request.path);
    std::optional<Decoded> whole;
    Lines lines(source);
    Index line = 1;
    try {
        std::string start(bytes.peek(telling_bytes));
        line = 0;
        if (is_tar(start)) {
            bytes = tar_member(std::move(bytes), request);
            request.member.clear();
            start = bytes.peek(telling_bytes);
        }
        whole = decode_binary(bytes, start, request);
        if (!whole) {
            if (!request.member.empty()) throw BadLine("a text file holds one array, which has no name");
            source = TextSource(std::move(bytes));
            if (!start.empty() && is_rutherford_boeing(start)) {
                whole = read_rutherford_boeing(lines, request);
            } else if (role == FileRole::vectors && is_number_list(start)) {
                whole = read_number_list(lines, request);
            }
        }
    } catch (const BadLine& fault) {
        refuse(std::max(line, lines.number()), fault.what());
    }
    if (!whole) {
        read_header(*this);
        return;
    }
    header = whole->header;
    const auto [rows, columns] = header.size;
    if (role == FileRole::vectors && request.member.empty() && header.format == Format::coordinate &&
        rows == columns && rows > 1)
        refuse(0, "vectors are wanted, but the file holds only a square sparse matrix");
    decoded = std::move(whole->entries);
}

void MatrixMarketFile::refuse(Index line, std::string_view cause) const {
    if (line == 0) throw InvalidInput(fmt::format("{}: {}", path, cause));
    throw InvalidInput(fmt::format("{}, {} {}: {}", path, decoded ? "entry" : "line", line, cause));
}

}  // namespace hornbeam::detail::io
