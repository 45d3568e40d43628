#include "core/matrix/io/scanner.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <limits>

#include "core/matrix/io/decoded_scanner.hpp"

namespace hornbeam::detail::io {
namespace {

const char* end_of_line(const char* at) {
    while (*at != '\n') ++at;
    return at;
}

bool is_digit(char c) { return c >= '0' && c <= '9'; }

[[noreturn]] void refuse_missing(const char* what) {
    throw BadLine(fmt::format("the entry ends before its {}", what));
}

/// Rewrites what C and Fortran print but std::from_chars does not take: "+1.5", "1.5D+00", and "0.15-100",
/// where a three-digit exponent has pushed out its letter.
std::string plain_spelling(std::string_view word) {
    if (word.starts_with('+') && !word.starts_with("+-")) word.remove_prefix(1);
    std::string text(word);
    const std::size_t mark = text.find_first_of("dD+-", 1);
    if (mark == std::string::npos) return text;
    if (text[mark] == 'd' || text[mark] == 'D') {
        text[mark] = 'e';
    } else if (is_digit(text[mark - 1]) && text.find('.') < mark && text.size() == mark + 4) {
        text.insert(mark, 1, 'e');
    }
    return text;
}

/// For a well-formed number that is out of range: whether it underflows rather than overflows.
bool is_tiny(std::string_view number) {
    const std::string_view mantissa = number.substr(0, number.find_first_of("eE"));
    const auto point = static_cast<Index>(std::min(mantissa.find('.'), mantissa.size()));
    const Index magnitude = point - static_cast<Index>(mantissa.find_first_of("123456789"));

    std::string_view digits = number.substr(std::min(mantissa.size() + 1, number.size()));
    if (digits.starts_with('+')) digits.remove_prefix(1);
    Index exponent = 0;
    const std::errc error = std::from_chars(digits.data(), digits.data() + digits.size(), exponent).ec;
    return error == std::errc::result_out_of_range ? digits.starts_with('-') : exponent < -magnitude;
}

/// Whether rounding `text` to a subnormal number caused a relative error above epsilon.
template <class R>
bool has_lost_digits(R subnormal, std::string_view text) {
    using Wider = std::conditional_t<std::same_as<R, float>, double, long double>;
    Wider exact = 0;
    std::from_chars(text.data(), text.data() + text.size(), exact);
    return std::abs(subnormal - exact) > std::numeric_limits<R>::epsilon() * std::abs(exact);
}

}  // namespace

std::string_view word_at(const char* at) {
    const char* end = at;
    while (!ends_word(*end)) ++end;
    return {at, end};
}

std::string_view take_word(std::string_view& line) {
    const std::string_view word = word_at(skip_blanks(line.data()));
    line.remove_prefix(static_cast<std::size_t>(word.data() - line.data()) + word.size());
    return word;
}

std::string as_integer(std::string_view word) {
    if (word.find('.') == std::string_view::npos) return std::string(word);
    const std::string text = plain_spelling(word);
    double number = 0;
    const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), number);
    const bool is_whole = error == std::errc{} && end == text.data() + text.size() &&
                          std::abs(number) < 0x1p53 && number == std::floor(number);
    return is_whole ? std::to_string(static_cast<Index>(number)) : std::string(word);
}

double parse_number(std::string_view word) {
    const std::string line = std::string(word) + '\n';
    Tally tally;
    return Scanner(line, tally).value<double>(Field::real);
}

std::string quoted(std::string_view word) {
    constexpr std::size_t shown = 40;
    std::string text = "\"";
    for (const char c : word.substr(0, shown)) {
        text += c >= ' ' && c <= '~' ? std::string(1, c)
                                     : fmt::format("\\x{:02X}", static_cast<unsigned char>(c));
    }
    return text + (word.size() > shown ? "...\"" : "\"");
}

std::string_view separator_hint(std::string_view word) {
    return word.find_first_of(",;") == std::string_view::npos
               ? ""
               : "; blanks separate the numbers, and the decimal mark is a point";
}

Index Tally::lines_before(Index entry) const {
    const auto after = std::ranges::upper_bound(gaps, entry, {}, &Gap::entries);
    return entry + (after == gaps.begin() ? 0 : std::prev(after)->skipped_lines);
}

const char* Scanner::skip_gap(const char* line, const char* end, Tally& tally) {
    Tally::Gap gap = tally.last_gap();
    gap.entries = tally.entries;
    while (line != end) {
        const char* first = skip_blanks(line);
        if (*first != '\n' && *first != '%') break;
        const char* next = end_of_line(first) + 1;
        ++gap.skipped_lines;
        gap.skipped_bytes += next - line;
        line = next;
    }
    tally.gaps.push_back(gap);
    return line;
}

const char* Scanner::skip_trailing_comment(const char* at, Field field) {
    if (*at == '%') return end_of_line(at);
    const char* allowed = field == Field::pattern   ? "no value"
                          : field == Field::complex ? "two parts"
                                                    : "one value";
    throw BadLine(fmt::format("unexpected {} after the entry; the banner's field gives an entry {}",
                              quoted(word_at(at)), allowed));
}

Index Scanner::unusual_index(std::string_view word, Index count, const char* what) {
    if (word.empty()) refuse_missing(what);
    const std::string whole = as_integer(word);
    const std::string_view digits =
        std::string_view(whole).substr(whole.starts_with('+') || whole.starts_with('-') ? 1 : 0);
    if (digits.empty() || !std::ranges::all_of(digits, is_digit)) {
        throw BadLine(
            fmt::format("the {} {} is not a whole number{}", what, quoted(word), separator_hint(word)));
    }
    Index index = 0;
    const bool fits = std::from_chars(digits.data(), digits.data() + digits.size(), index).ec == std::errc{};
    if (fits && index == 0) throw BadLine(fmt::format("the {} is 0, but Matrix Market counts from 1", what));
    if (!fits || index > count || word.starts_with('-')) {
        throw BadLine(fmt::format("the {} {} is not between 1 and {}", what, quoted(word), count));
    }
    return index - 1;
}

template <class R>
R Scanner::unusual_number(std::string_view word, const char* what, Tally& tally) {
    if (word.empty()) refuse_missing(what);
    const std::string text = plain_spelling(word);
    R number{};
    const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), number);
    if (error == std::errc::invalid_argument || end != text.data() + text.size()) {
        throw BadLine(fmt::format("the {} {} is not a number{}", what, quoted(word), separator_hint(word)));
    }
    if (error == std::errc{}) {
        if (std::fpclassify(number) == FP_SUBNORMAL && has_lost_digits(number, text))
            tally.last_underflow = tally.entries;
        return number;
    }
    if (is_tiny(text)) {
        tally.last_underflow = tally.entries;
        return text.starts_with('-') ? -R{0} : R{0};
    }
    throw BadLine(fmt::format("the {} {} is too large for {}", what, quoted(word), precision_name<R>));
}

void DecodedScanner::refuse_index(Index index, Index count, const char* what) {
    throw BadLine(fmt::format("the {} {}, counted from 0, is not below {}", what, index, count));
}

void DecodedScanner::refuse_overflow(double value) {
    throw BadLine(fmt::format("the value {} is too large for {}", value, precision_name<float>));
}

template float Scanner::unusual_number(std::string_view, const char*, Tally&);
template double Scanner::unusual_number(std::string_view, const char*, Tally&);

}  // namespace hornbeam::detail::io
