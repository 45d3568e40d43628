#pragma once

#include <cstddef>
#include <deque>
#include <functional>
#include <mutex>
#include <optional>
#include <span>

#include "core/matrix/io/decoded_scanner.hpp"

namespace hornbeam::detail::io {

/// Parses the lines after the size line. Threads take turns to read a block of text, and parse their blocks
/// in parallel.
class Body {
public:
    /// Parses block number `block`, with either kind of scanner. Calls with one `thread`, a number below
    /// `host.threads()`, never overlap.
    struct Parser {
        template <class Parse>
        Parser(const Parse& parse) : text(parse), decoded(parse) {}

        std::function<void(Scanner scanner, Index block, Index thread)> text;
        std::function<void(DecodedScanner scanner, Index block, Index thread)> decoded;
    };

    Body(MatrixMarketFile& file, Executor host) : file_(file), host_(std::move(host)) {}

    /// Parses every block. Throws InvalidInput for the earliest error in the file, whichever thread found it,
    /// or if the number of entries differs from the header's.
    void parse(const Parser& parser) { parse(parser, host_.threads()); }
    void parse(const Parser& parser, int threads);

    /// Allocates memory for a parser's results, which lives as long as this Body. The header's count cannot
    /// be trusted, so memory grows with the text actually read.
    template <class T>
    std::span<T> keep(std::size_t count) {
        return {static_cast<T*>(keep_bytes(static_cast<Index>(count * sizeof(T)))), count};
    }

    /// Stores a parser's result for `block` in a vector that all threads share.
    template <class Piece>
    void store_result(std::vector<Piece>& pieces, Index block, Piece piece) {
        const std::lock_guard lock(memory_mutex_);
        if (std::ssize(pieces) <= block) pieces.resize(block + 1);
        pieces[block] = std::move(piece);
    }

    /// After parse(): the number of entries before `block`, and the line number of an entry of `block`.
    [[nodiscard]] Index first_entry(Index block) const { return chunks_[block].first_entry; }
    [[nodiscard]] Index line_of(Index block, Index entry) const;

private:
    struct Chunk {
        Tally tally;
        /// The error in the first line after those that `tally` counts.
        std::optional<std::string> fault;
        Index first_entry = 0;
        Index first_line = 0;
    };

    void work(const Parser& parser, Index thread);
    void check();
    void* keep_bytes(Index bytes);

    MatrixMarketFile& file_;
    Executor host_;

    std::mutex source_mutex_;
    std::deque<Chunk> chunks_;
    std::atomic<bool> stop_ = false;
    std::atomic<Index> entries_ = 0;
    std::atomic<Index> skipped_bytes_ = 0;

    std::mutex memory_mutex_;
    std::vector<Array<std::byte>> slabs_;
    Index slab_used_ = 0;
};

}  // namespace hornbeam::detail::io
