// Vectors as plain text, as numpy.savetxt and MATLAB's save -ascii write them: a line for each row.

#include <fmt/core.h>

#include <algorithm>

#include "core/matrix/io/decoded.hpp"
#include "core/matrix/io/scanner.hpp"

namespace hornbeam::detail::io {
namespace {

/// The line without its comment, and with blanks for commas where these cannot be decimal or thousands marks.
std::string spaced_numbers(std::string_view line, bool is_before_data) {
    // Among the data, a spreadsheet's "#N/A" must not pass for a comment.
    const bool is_header = is_before_data && *skip_blanks(line.data()) == '#';
    std::string text(line.substr(0, is_header ? 0 : std::min(line.find("# "), line.find_first_of("%\n"))));
    if (text.find('\r') < text.size() - 1)
        throw BadLine("the lines end in a bare CR; save the file with LF or CR LF");
    bool are_cells_clear = true;
    for (std::size_t start = 0; start <= text.size();) {
        const std::size_t end = std::min(text.find(',', start), text.size());
        are_cells_clear = are_cells_clear && text.find('.', start) < end;
        start = end + 1;
    }
    if (are_cells_clear) std::ranges::replace(text, ',', ' ');
    return text + '\n';
}

}  // namespace

Decoded read_number_list(Lines& lines, const Request& request) {
    DecodedEntries entries;
    Size size{0, 0};
    Index comment_bytes = 0;
    for (std::string_view line; !(line = lines.next()).empty();) {
        const std::string text = spaced_numbers(line, size.rows == 0);
        Index columns = 0;
        for (std::string_view rest = text, word; !(word = take_word(rest)).empty(); ++columns) {
            if (word.starts_with('('))
                throw BadLine("a plain list holds real numbers; save complex ones as .npy");
            entries.real.push_back(parse_number(word));
        }
        comment_bytes += columns == 0 ? std::ssize(line) : 0;
        if (comment_bytes > request.limits.max_comment_bytes)
            throw BadLine(too_many_comments(request.limits));
        if (columns == 0) continue;
        if (size.rows > 0 && columns != size.columns)
            throw BadLine(
                fmt::format("this line has {} numbers, but those before it have {}", columns, size.columns));
        size = {size.rows + 1, columns};
        if (size.rows > request.limits.max_dimension || size.rows == 1 ||
            std::ssize(entries.real) > request.limits.max_entries)
            check_size(size, {}, request.limits);
    }
    if (size.rows == 0) throw BadLine("the file holds no numbers");
    return dense_matrix(size.rows == 1 ? Size{size.columns, 1} : size, std::move(entries), Order::row_major);
}

}  // namespace hornbeam::detail::io
