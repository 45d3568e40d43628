#pragma once

#include <bit>
#include <charconv>
#include <cmath>
#include <cstdint>
#include <cstring>
#include <string>
#include <string_view>
#include <vector>

#include "core/matrix/io/file.hpp"

// All text here ends in '\n', which stops every scan, so no loop tests for the end of the buffer.
namespace hornbeam::detail::io {

inline bool is_blank(char c) { return c == ' ' || c == '\t' || c == '\r'; }
inline bool ends_word(char c) { return c == '\n' || is_blank(c); }

inline const char* skip_blanks(const char* at) {
    while (is_blank(*at)) ++at;
    return at;
}

/// Parses up to eight digits at once (SWAR), where a loop would mispredict their count. Eight bytes must be
/// readable.
inline std::uint64_t take_eight_digits(const char*& at) {
    if constexpr (std::endian::native != std::endian::little) return 0;
    constexpr std::uint64_t each_byte = 0x0101010101010101;
    std::uint64_t bytes = 0;
    std::memcpy(&bytes, at, sizeof(bytes));
    bytes ^= each_byte * '0';
    const std::uint64_t above_nine = ((bytes + each_byte * (0x80 - 10)) | bytes) & each_byte * 0x80;
    const int digits = std::countr_zero(above_nine) / 8;
    if (digits == 0) return 0;
    at += digits;
    // Pad with leading zeros, then merge neighbours into numbers of two, four and eight digits.
    bytes <<= 8 * (8 - digits);
    bytes = (bytes * 10 + (bytes >> 8)) & 0x00FF00FF00FF00FF;
    bytes = (bytes * 100 + (bytes >> 16)) & 0x0000FFFF0000FFFF;
    return (bytes * 10000 + (bytes >> 32)) & 0xFFFFFFFF;
}

std::string_view word_at(const char* at);
/// Takes the first word off a line that ends in '\n'.
std::string_view take_word(std::string_view& line);

/// The digits of a whole number that is written as "1.0e+00". Any other word stays as it is.
std::string as_integer(std::string_view word);

/// Reads one word as an entry's value is read. Throws BadLine if it is no number.
double parse_number(std::string_view word);

/// A word as a message can show it: in quotes, cut short, and with odd bytes escaped.
std::string quoted(std::string_view word);

/// A hint to append to the error message if `word` contains a comma or semicolon. Otherwise empty.
std::string_view separator_hint(std::string_view word);

template <class R>
inline constexpr std::string_view precision_name =
    std::same_as<R, float> ? "single precision" : "double precision";

/// Counts of the entries and skipped lines in a block, from which each entry's line number can be computed.
struct Tally {
    /// A run of comments and blank lines. The counts are from the start of the block to the end of the run.
    struct Gap {
        Index entries;
        Index skipped_lines;
        Index skipped_bytes;
    };

    Index entries = 0;
    std::vector<Gap> gaps;
    /// The last entry with a number that lost digits to underflow.
    Index last_underflow = -1;

    [[nodiscard]] Gap last_gap() const { return gaps.empty() ? Gap{} : gaps.back(); }
    [[nodiscard]] Index lines() const { return entries + last_gap().skipped_lines; }
    [[nodiscard]] Index lines_before(Index entry) const;
};

/// Reads the entries of one block, one to a line. Anything malformed throws BadLine, and leaves the tally at
/// the lines before it.
class Scanner {
public:
    Scanner(std::string_view lines, Tally& tally)
        : at_(lines.data()), end_(lines.data() + lines.size()), tally_(&tally) {}

    /// Moves past comments and blank lines. False at the end of the block.
    bool find_entry() {
        if (at_ == end_) return false;
        const char* first = skip_blanks(at_);
        at_ = *first == '\n' || *first == '%' ? skip_gap(at_, end_, *tally_) : first;
        return at_ != end_;
    }

    /// Reads an index from 1 to `count`, and returns it from 0.
    Index index(Index count, const char* what) {
        const char* first = skip_blanks(at_);
        const char* at = first + (*first == '+' ? 1 : 0);
        std::uint64_t number = end_ - at >= 8 ? take_eight_digits(at) : 0;
        for (; *at >= '0' && *at <= '9'; ++at) number = number * 10 + static_cast<std::uint64_t>(*at - '0');
        constexpr int digits_that_cannot_wrap = 19;
        if (number - 1 >= static_cast<std::uint64_t>(count) || !ends_word(*at) ||
            at - first > digits_that_cannot_wrap) [[unlikely]] {
            const std::string_view word = word_at(first);
            at_ = first + word.size();
            return unusual_index(word, count, what);
        }
        at_ = at;
        return static_cast<Index>(number - 1);
    }

    template <Value V>
    V value(Field field) {
        if (field == Field::pattern) return V{1};
        const auto real = number<Real<V>>("value");
        if constexpr (is_complex<V>) {
            if (field == Field::complex) return {real, number<Real<V>>("imaginary part")};
        }
        return real;
    }

    /// Between value() and finish_entry(): whether that value has lost digits to underflow.
    [[nodiscard]] bool underflowed() const { return tally_->last_underflow == tally_->entries; }

    void finish_entry(Field field) {
        const char* at = skip_blanks(at_);
        at_ = (*at == '\n' ? at : skip_trailing_comment(at, field)) + 1;
        ++tally_->entries;
    }

    [[nodiscard]] Index finished_entries() const { return tally_->entries; }

private:
    template <class R>
    R number(const char* what) {
        const char* first = skip_blanks(at_);
        R result{};
        const auto [end, error] = std::from_chars(first, end_, result);
        if (error == std::errc{} && ends_word(*end) && std::fpclassify(result) != FP_SUBNORMAL) [[likely]] {
            at_ = end;
            return result;
        }
        const std::string_view word = word_at(first);
        at_ = first + word.size();
        return unusual_number<R>(word, what, *tally_);
    }

    // The rare paths are static, so that a scanner can live in registers.
    static const char* skip_gap(const char* line, const char* end, Tally& tally);
    static const char* skip_trailing_comment(const char* at, Field field);
    static Index unusual_index(std::string_view word, Index count, const char* what);
    template <class R>
    static R unusual_number(std::string_view word, const char* what, Tally& tally);

    const char* at_;
    const char* end_;
    Tally* tally_;
};

}  // namespace hornbeam::detail::io
