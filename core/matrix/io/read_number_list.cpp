// Vectors as plain text, as numpy.savetxt and MATLAB's save -ascii write them: a line for each row.

#include <fmt/core.h>

#include <algorithm>

#include "core/matrix/io/decoded.hpp"
#include "core/matrix/io/scanner.hpp"

namespace hornbeam::detail::io {

Decoded read_number_list(Lines& lines, const Request& request) {
    DecodedEntries entries;
    Size size{0, 0};
    Index comment_bytes = 0;
    std::string text;
    for (std::string_view line; !(line = lines.next()).empty();) {
        text.assign(line.substr(0, line.find_first_of("#%\n"))) += '\n';
        // Without a point in the line, a comma may be a decimal mark.
        if (text.find('.') != std::string::npos) std::ranges::replace(text, ',', ' ');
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
