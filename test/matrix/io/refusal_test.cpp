#include <limits>

#include "test/matrix/io/files.hpp"
#include "test/support/checks.hpp"
#include "test/support/matrices.hpp"

namespace hornbeam::test {
namespace {

class Refusal : public FileTest {
protected:
    template <class V = double>
    void expect_refused(const std::string& text, int line, std::string_view cause,
                        ReadLimits limits = {}) const {
        SCOPED_TRACE(text.substr(0, 200));
        const std::string place = file(text) + ", line " + std::to_string(line) + ":";
        EXPECT_ERROR(InvalidInput, read_csr<V>(host, path(), limits), place, cause);
        EXPECT_ERROR(InvalidInput, read_dense<V>(host, path(), limits), place, cause);
    }

    /// The entry stands on line 5, after a comment and a blank line.
    template <class V = double>
    void expect_entry_refused(const std::string& entry, std::string_view cause) const {
        expect_refused<V>(banner() + "%\n3 4 2\n\n" + entry + "\n1 1 1\n", 5, cause);
    }
};

TEST_F(Refusal, NoFile) {
    EXPECT_ERROR(InvalidInput, read_matrix_market_header(path()), path(), "No such file");
    EXPECT_ERROR(InvalidInput, read_matrix_market_header(path(".")), path("."), "directory");
}

TEST_F(Refusal, Banners) {
    expect_refused("", 1, "empty");
    EXPECT_ERROR(InvalidInput, read_csr<double>(host, file("1 1 1\n1 1 1\n")), "line 1:", "%%MatrixMarket");
    expect_refused(std::string("\xFF\xFE%\0%\0M\0", 8), 1, "UTF-16");
    expect_refused("%%MatrixMarket tensor array real general\n", 1, "object \"tensor\"");
    expect_refused(banner("sparse real general"), 1, "format \"sparse\"");
    expect_refused(banner("array float general"), 1, "field \"float\"");
    expect_refused(banner("array real lower"), 1, "symmetry \"lower\"");
    expect_refused(banner("array real"), 1, "ends before its symmetry");
    expect_refused(banner("array real general 1 1"), 1, "after the banner");
    expect_refused(banner("array real general\r1 1\r5\r"), 1, "bare CR");
    expect_refused(banner("array pattern general"), 1, "pattern");
    expect_refused(banner("coordinate pattern skew-symmetric"), 1, "pattern");
    expect_refused(banner("array complex general") + "1 1\n1 0\n", 1, "complex");
}

TEST_F(Refusal, SizeLines) {
    expect_refused(banner() + "% only\n", 2, "ends before the size line");
    expect_refused(banner() + "2 2\n", 2, "number of entries");
    expect_refused(banner() + "2 -2 1\n", 2, "\"-2\"");
    expect_refused(banner() + "2.5 2 1\n", 2, "\"2.5\"");
    expect_refused(banner() + "2,2,1\n", 2, "blanks separate");
    expect_refused(banner("array real general") + "2 2 4\n", 2, "does not count");
    expect_refused(banner("coordinate real symmetric") + "2 3 0\n", 2, "square");
}

TEST_F(Refusal, Entries) {
    expect_entry_refused("0 1 1", "counts from 1");
    expect_entry_refused("4 1 1", "row index \"4\" is not between 1 and 3");
    expect_entry_refused("1 5 1", "column index \"5\" is not between 1 and 4");
    expect_entry_refused("-1 1 1", "\"-1\"");
    expect_entry_refused("18446744073709551617 1 1", "between 1 and 3");
    expect_entry_refused("1 1.5 1", "not a whole number");
    for (const char* entry : {"1: 1 1", "1/ 1 1", "1\xB1 1 1"})
        expect_entry_refused(entry, "not a whole number");
    expect_entry_refused("1", "before its column index");
    expect_entry_refused("1 1", "before its value");
    expect_entry_refused("1 1 1 2", "unexpected \"2\"");
    expect_entry_refused("1 1 1,5", "decimal mark");
    expect_entry_refused("1 1 \x1B[2J", "\\x1B");
    for (const std::string word :
         {"one", "1e", "1e+", "+-1", "++1", "+", "1.5.2", "0x10", "1-2", "1.5-2", "1d"}) {
        expect_entry_refused("1 1 " + word, "\"" + word + "\" is not a number");
    }
    expect_refused<Scalar>(banner("array complex general") + "1 1\n1\n", 3, "imaginary part");
    expect_refused(banner("coordinate pattern general") + "1 1 1\n1 1 1\n", 3, "no value");
    expect_refused(banner("coordinate real skew-symmetric") + "1 1 1\n1 1 2\n", 3, "diagonal");
}

TEST_F(Refusal, NumbersTooLargeForTheType) {
    expect_entry_refused<float>("1 1 -3.5e38", "single precision");
    expect_entry_refused<float>("1 1 1" + std::string(60, '0') + "e-5", "single precision");
    expect_entry_refused("1 1 0.001e312", "double precision");
    expect_entry_refused("1 1 1e+99999999999999999999", "double precision");
    EXPECT_ERROR(InvalidInput, read_csr<float>(host, file(banner() + "2 2 2\n2 1 3e38\n2 1 3e38\n")), path(),
                 "(2, 1)", "single precision");
}

TEST_F(Refusal, AnotherCountThanDeclared) {
    expect_refused(banner() + "2 2 3\n1 1 1\n\n2 2 1\n", 5, "after 2 of the 3");
    expect_refused(banner() + "2 2 1\n1 1 1\n%\n\n2 2 1\nworse\n", 6, "more entries than the 1");
    expect_refused(banner("array real symmetric") + "2 2\n1\n2\n2\n3\n", 6, "more entries than the 3");
}

TEST_F(Refusal, AFullMatrixUnderASymmetricBanner) {
    expect_refused(banner("coordinate real symmetric") + "2 2 3\n1 1 4\n1 2 -1\n\n2 1 -1\n", 6, "line 4");
}

TEST_F(Refusal, BrokenGzip) {
    std::string bytes = bytes_of(file(banner() + "1 1 1\n1 1 1\n", "whole.gz"));
    expect_refused(bytes.substr(0, bytes.size() - 4), 4, "cut short");
    bytes[bytes.size() - 6] ^= 1;
    expect_refused(bytes, 1, "damaged");
}

TEST_F(Refusal, ClaimsPastTheLimits) {
    expect_refused(banner() + "10000000001 1 0\n", 2, "max_dimension");
    expect_refused(banner() + "1 99999999999999999999 0\n", 2, "max_dimension");
    expect_refused(banner() + "3 3 1000000000000\n1 1 1\n2 2 1\n3 3 1\n", 2, "max_entries");
    expect_refused(banner("array real general") + "4294967296 4294967296\n", 2, "max_entries");
    expect_refused(banner() + "2000000000 1 1\n1 1 1\n", 2, "max_implied_zeros");
    expect_refused(banner("array real general") + "2000000000 0\n", 2, "max_implied_zeros");
    expect_refused(banner() + "1 1 1\n1 1 " + std::string(1'000'000, '1'), 3, "longer than the limit");
    for (const char* size : {"100000 100000 0\n", "4294967296 4294967296 4294967296\n"}) {
        EXPECT_ERROR(InvalidInput, read_dense<double>(host, file(banner() + size)), "max_implied_zeros");
    }
    EXPECT_EQ(host.peak_memory(), 0);
}

TEST_F(Refusal, TheCallersLimitsAreExact) {
    const std::string text = banner() + "% 1\n5 1 2\n1 1 1\n% 2\n2 1 1\n";
    const ReadLimits exact{
        .max_dimension = 5, .max_entries = 2, .max_implied_zeros = 3, .max_comment_bytes = 8};
    EXPECT_EQ(read_csr<double>(host, file(text), exact).nonzeros(), 2);
    expect_refused(text, 3, "max_dimension", {.max_dimension = 4});
    expect_refused(text, 3, "max_entries", {.max_entries = 1});
    expect_refused(text, 3, "max_implied_zeros", {.max_implied_zeros = 2});
    expect_refused(text, 5, "max_comment_bytes", {.max_comment_bytes = 7});
    expect_refused(text, 2, "max_comment_bytes", {.max_comment_bytes = 3});
}

TEST_F(Refusal, APromiseTakesNoMemoryEvenWithoutLimits) {
    constexpr Index any = std::numeric_limits<Index>::max();
    const ReadLimits none{any, any, any, any};
    expect_refused(banner() + "1000000000 1000000000 1000000000000\n1 1 1\n2 2 1\n3 3 1\n", 5,
                   "after 3 of the 1000000000000", none);
    expect_refused(banner("array real general") + "1000000 1000000\n1\n2\n3\n", 5, "after 3 of", none);
    EXPECT_LT(host.peak_memory(), 1000);
}

TEST_F(Refusal, ADamagedFileIsReadOrRefusedByName) {
    const std::vector<std::string> originals{
        banner("coordinate complex hermitian") + "% note\n3 3 3\n1 1 4 0\n3 1 -1.5e2 2\n3 2 1 1\n",
        banner("array real skew-symmetric") + "3 3\n1\n2.5\n-3\n"};
    const std::string_view letters("0123456789 \n\r%+-.eD\0", 20);
    Random random(7);
    int refused = 0;
    for (int trial = 0; trial < 1000; ++trial) {
        std::string text = originals[trial % 2];
        for (Index edit = random.below(3); edit >= 0; --edit) {
            text.replace(text.size() - 1 - random.below(18), random.below(2), random.below(2),
                         letters[random.below(std::ssize(letters))]);
        }
        const auto message = message_of<InvalidInput>([&] { read_csr<Scalar>(host, file(text)); });
        if (!message) continue;
        ++refused;
        ASSERT_TRUE(mentions(*message, {path() + ", line "})) << text;
    }
    EXPECT_GT(refused, 100);
    EXPECT_LT(refused, 900);
    EXPECT_EQ(host.memory_in_use(), 0);
}

}  // namespace
}  // namespace hornbeam::test
