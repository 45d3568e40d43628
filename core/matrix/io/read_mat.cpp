// MATLAB's .mat files, of versions 5 to 7.3, through matio.

#include "core/base/shared_library.hpp"
#include "core/matrix/io/decoded.hpp"

#ifdef HORNBEAM_MATIO
#include <matio.h>

#include <array>
#include <bit>
#include <filesystem>
#include <fstream>
#include <mutex>
#endif

namespace hornbeam::detail::io {

#ifdef HORNBEAM_MATIO

namespace {

/// matio goes on after most faults, and tells only its log.
thread_local std::string matio_complaint;

// NOLINTNEXTLINE(readability-non-const-parameter): matio decides the type.
void note_complaint(int level, char* message) {
    if (level <= MATIO_LOG_LEVEL_CRITICAL && matio_complaint.empty()) matio_complaint = message;
}

void check_matio(bool is_fine) {
    if (!is_fine || !matio_complaint.empty())
        throw BadLine("the MATLAB file is damaged or cut short" +
                      (matio_complaint.empty() ? "" : ": " + matio_complaint));
}

/// matio fills a cut file's last values with whatever is in memory. In version 5, each variable's tag has its
/// length.
void require_whole_variables(const std::string& path) {
    std::ifstream file(path, std::ios::binary);
    std::array<char, 8> tag{};
    Index at = 128;
    file.seekg(at - 2).read(tag.data(), 2);
    const bool is_big_endian = tag[0] == 'M';
    while (file.seekg(at).read(tag.data(), tag.size()))
        at += 8 + Numbers{&tag[4], 1, 'u', 4, is_big_endian}.as_indices()[0];
    check_matio(std::cmp_less_equal(at, std::filesystem::file_size(path)));
}

using Variable = std::shared_ptr<matvar_t>;
using FoundArray = std::function<void(const std::string& name, const matvar_t& array)>;

/// Finds the matrices of a variable, also among the fields of a struct, such as SuiteSparse's Problem.
void for_each_array(const SharedLibrary& library, matvar_t* variable, const std::string& name,
                    const FoundArray& found) {
    if (variable == nullptr || variable->rank != 2 || variable->dims == nullptr) return;
    if (variable->class_type >= MAT_C_SPARSE && variable->class_type <= MAT_C_UINT64)
        return found(name, *variable);
    if (variable->class_type != MAT_C_STRUCT || variable->dims[0] != 1 || variable->dims[1] != 1 ||
        variable->data == nullptr)
        return;
    char* const* fields = HB_FIND(library, Mat_VarGetStructFieldnames)(variable);
    for (unsigned k = 0; fields != nullptr && k < HB_FIND(library, Mat_VarGetNumberOfFields)(variable); ++k)
        for_each_array(library, HB_FIND(library, Mat_VarGetStructFieldByIndex)(variable, k, 0),
                       name + '.' + fields[k], found);
}

Size size_of(const matvar_t& array) {
    return declared_size(static_cast<Index>(array.dims[0]), static_cast<Index>(array.dims[1]));
}

Numbers native_numbers(const SharedLibrary& library, const void* data, Index count, matio_types type) {
    check_matio(data != nullptr || count == 0);
    const bool is_signed =
        type == MAT_T_INT8 || type == MAT_T_INT16 || type == MAT_T_INT32 || type == MAT_T_INT64;
    return {static_cast<const char*>(data), count,
            type == MAT_T_DOUBLE || type == MAT_T_SINGLE ? 'f'
            : is_signed                                  ? 'i'
                                                         : 'u',
            static_cast<int>(HB_FIND(library, Mat_SizeOf)(type)), std::endian::native == std::endian::big};
}

Decoded decode_array(const SharedLibrary& library, const matvar_t& array, const ReadLimits& limits) {
    const Size size = size_of(array);
    const auto values = [&](const void* data, Index count) -> DecodedEntries {
        const auto part = [&](const void* numbers) {
            return native_numbers(library, numbers, count, array.data_type).as_values();
        };
        if (count == 0) return {};
        if (array.isComplex == 0 || data == nullptr) return {.real = part(data)};
        const auto* parts = static_cast<const mat_complex_split_t*>(data);
        return {.real = part(parts->Re), .imaginary = part(parts->Im)};
    };
    if (array.class_type != MAT_C_SPARSE)
        return dense_matrix(size, values(array.data, size.rows * size.columns), Order::column_major);

    check_matio(array.data != nullptr);
    const auto& sparse = *static_cast<const mat_sparse_t*>(array.data);
    DecodedEntries entries = values(sparse.data, sparse.ndata);
    entries.rows = native_numbers(library, sparse.ir, sparse.nir, MAT_T_UINT32).as_indices();
    entries.columns = expand_pointers(
        native_numbers(library, sparse.jc, sparse.njc, MAT_T_UINT32).as_indices(), size.columns, sparse.nir);
    return sparse_matrix(size, std::move(entries), limits);
}

}  // namespace

Decoded read_mat(const Request& request) {
    const SharedLibrary library(HORNBEAM_MATIO);
    if (!library) throw Unsupported("reading .mat needs " HORNBEAM_MATIO ", which is not installed");
    std::error_code absent;
    if (!std::filesystem::is_regular_file(request.path, absent))
        throw BadLine("a MATLAB file cannot come through a pipe");
    // HDF5 beneath it need not be thread-safe.
    static std::mutex mutex;
    const std::lock_guard lock(mutex);
    matio_complaint.clear();
    HB_FIND(library, Mat_LogInitFunc)("hornbeam", note_complaint);
    mat_t* opened = HB_FIND(library, Mat_Open)(request.path.c_str(), MAT_ACC_RDONLY);
    if (opened == nullptr) throw BadLine("the MATLAB file is damaged, or lies inside a .gz or an archive");
    const std::shared_ptr<mat_t> file(opened, HB_FIND(library, Mat_Close));

    if (HB_FIND(library, Mat_GetVersion)(opened) == MAT_FT_MAT5) require_whole_variables(request.path);
    std::vector<Member> members;
    while (
        const Variable info{HB_FIND(library, Mat_VarReadNextInfo)(opened), HB_FIND(library, Mat_VarFree)}) {
        if (info->name == nullptr) continue;
        for_each_array(library, info.get(), info->name, [&](const std::string& name, const matvar_t& array) {
            const bool is_sparse = array.class_type == MAT_C_SPARSE;
            check_size(size_of(array), is_sparse ? std::optional<Index>(0) : std::nullopt, request.limits);
            members.push_back({name, is_sparse, size_of(array)});
        });
    }
    check_matio(true);
    const std::string& chosen = members[choose_member(members, request)].name;
    const std::string top = chosen.substr(0, chosen.find('.'));
    const Variable variable(HB_FIND(library, Mat_VarRead)(opened, top.c_str()),
                            HB_FIND(library, Mat_VarFree));
    check_matio(variable != nullptr);
    std::optional<Decoded> decoded;
    for_each_array(library, variable.get(), top, [&](const std::string& name, const matvar_t& array) {
        if (name == chosen) decoded = decode_array(library, array, request.limits);
    });
    if (!decoded) throw BadLine("the MATLAB file is damaged");
    // MATLAB's users hardly tell a row from a column.
    if (Size& size = decoded->header.size;
        request.role == FileRole::vectors && decoded->header.format == Format::array && size.rows == 1)
        size = {size.columns, 1};
    return std::move(*decoded);
}

#else

Decoded read_mat(const Request& /*request*/) {
    throw Unsupported("this build cannot read MATLAB's .mat, since it had no matio");
}

#endif

}  // namespace hornbeam::detail::io
