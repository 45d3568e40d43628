#pragma once

#include <algorithm>

#include "core/matrix/packed/layouts.hpp"
#include "gpu/product.cuh"

namespace hornbeam::detail::HB_GPU {

/// A Term with its address resolved.
template <class T>
struct DeviceTerm {
    const T* values;
    unsigned offset;
    bool conjugate;
};

/// Passed by value, so that the kernel reads the terms from constant memory.
template <class T, int Terms>
struct BandArguments {
    unsigned rows;
    unsigned columns;
    int count;
    int parts;  ///< The warps that share a row's terms.
    /// The rows in which every term has a column.
    unsigned first_inside;
    unsigned end_inside;
    DeviceTerm<T> terms[Terms];  ///< Copies of the first pad the last batch.
};

/// Inlined, since a call would take the address of the kernel's parameters, which inside a graph
/// compute-sanitizer reports as stray memory.
template <class T, int Terms>
__device__ __forceinline__ T row_without_holes(const BandArguments<T, Terms>& band, const T* x,
                                               unsigned row) {
    T sum{0};
#pragma unroll 1
    for (int t = 0; t < band.count; ++t) {
        const DeviceTerm<T>& term = band.terms[t];
        if (row + term.offset < band.columns)
            sum += term_unless_hole(term.values[row], term.conjugate, x[row + term.offset]);
    }
    return sum;
}

/// Adds one batch of terms to the sums of `Rows` rows, which lie a block apart. All loads are issued before
/// the first is used. `Inside` spares the tests of their columns, which are half of the instructions.
template <bool Inside, int Batch, class T, int Terms, int Rows, int Columns>
__device__ __forceinline__ void add_terms(const BandArguments<T, Terms>& band, int first_term,
                                          const MultiVectorView<const T>& x, unsigned row,
                                          T (&sums)[Rows][Columns]) {
    const int columns = Columns == 1 ? 1 : static_cast<int>(x.size.columns);
    const T* first_x = opaque(x.data);
    T values[Batch][Rows];
    T xs[Batch][Rows][Columns];
#pragma unroll
    for (int b = 0; b < Batch; ++b) {
        const DeviceTerm<T>& term = band.terms[first_term + b];
        const T* own_values = term.values + row;
        const T* own_x = first_x + static_cast<int>(row + term.offset);
#pragma unroll
        for (int i = 0; i < Rows; ++i) {
            const unsigned own = row + i * block_size;
            const bool live = own + term.offset < (own < band.rows ? band.columns : 0);
            const auto load = [&](bool wanted, const T* from) {
                return Inside ? load_often(from + i * block_size)
                              : load_if<CacheUse::often>(wanted, from + i * block_size);
            };
            values[b][i] = load(live, own_values);
            if (is_complex<T> && term.conjugate) values[b][i] = conj(values[b][i]);
#pragma unroll
            for (int j = 0; j < Columns; ++j) xs[b][i][j] = load(live && j < columns, own_x + j * x.stride);
        }
    }
#pragma unroll
    for (int b = 0; b < Batch; ++b) {
#pragma unroll
        for (int k = 0; k < Rows * Columns; ++k) {
            if (first_term + b < band.count)
                sums[k / Columns][k % Columns] += values[b][k / Columns] * xs[b][k / Columns][k % Columns];
        }
    }
}

/// DIA SpMV, with one thread for `Rows` rows. With `Split`, several warps share each row's terms, which keeps
/// the GPU busy when rows are few.
template <class T, int Terms, int Rows, int Columns, bool Split, int Batch>
__global__ void __launch_bounds__(block_size, Columns == 1 ? 4 : 3)
    band_product(const __grid_constant__ BandArguments<T, Terms> band,
                 const __grid_constant__ Product<T> product, SumScratch scratch) {
    const int parts = Split ? band.parts : 1;
    const int tile_rows = Rows * block_size / parts;
    const int part = Split ? static_cast<int>(threadIdx.x) / tile_rows : 0;
    const int columns = Columns == 1 ? 1 : static_cast<int>(product.x.size.columns);
    RowWriter<T> writer(product);

    for (unsigned first = blockIdx.x * tile_rows; first < band.rows; first += gridDim.x * tile_rows) {
        const unsigned first_row = first + threadIdx.x - part * tile_rows;
        const bool is_inside =
            Columns == 1 && !Split && first >= band.first_inside && first + tile_rows <= band.end_inside;
        const auto writes = [&](int i) { return first_row + i * block_size < band.rows && part == 0; };
        T partners[Rows];
#pragma unroll
        for (int i = 0; i < Rows; ++i) partners[i] = writer.partner(writes(i), first_row + i * block_size);
        T sums[Rows][Columns] = {};
#pragma unroll 1
        for (int term = part * Batch; term < band.count; term += parts * Batch) {
            is_inside ? add_terms<true, Batch>(band, term, product.x, first_row, sums)
                      : add_terms<false, Batch>(band, term, product.x, first_row, sums);
        }
        if constexpr (Split) sums[0][0] = sum_of_parts(sums[0][0], parts);
#pragma unroll
        for (int k = 0; k < Rows * Columns; ++k) {
            const int i = k / Columns;
            const int j = k % Columns;
            if (!writes(i) || j >= columns) continue;
            const unsigned row = first_row + i * block_size;
            writer.write(
                row, j,
                is_finite(sums[i][j]) ? sums[i][j] : row_without_holes(band, product.x.column(j), row),
                partners[i]);
        }
    }
    if constexpr (Columns == 1) writer.finish(scratch);
}

template <int Terms, class T>
BandArguments<T, Terms> arguments_of(const Band<T>& band) {
    const auto [lowest, highest] = std::ranges::minmax(band.terms, {}, &Term::offset);
    const auto as_row = [&](Index row) {
        return static_cast<unsigned>(std::clamp<Index>(row, 0, band.size.rows));
    };
    BandArguments<T, Terms> arguments{static_cast<unsigned>(band.size.rows),
                                      static_cast<unsigned>(band.size.columns),
                                      static_cast<int>(band.terms.size()),
                                      1,
                                      as_row(-lowest.offset),
                                      as_row(band.size.columns - highest.offset),
                                      {}};
    for (int t = 0; t < Terms; ++t) {
        const Term& term = band.terms[t < arguments.count ? t : 0];
        arguments.terms[t] = {band.values + term.shift, static_cast<unsigned>(term.offset), term.conjugate};
    }
    return arguments;
}

template <int Terms, class T>
void multiply_terms(Device& device, const Band<T>& band, const Product<T>& whole) {
    constexpr int batch = sizeof(T) > 8 ? 4 : 8;
    // A row of floats has too few bytes to keep the memory busy.
    constexpr int rows = sizeof(T) == 4 ? 4 : 1;
    constexpr int usual_batch = rows == 1 ? batch : batch / 2;
    const bool is_small = rows > 1 && device.widest_team() > 1 &&
                          band.size.rows < Index{device.multiprocessors()} * rows * block_size;
    BandArguments<T, Terms> arguments = arguments_of<Terms>(band);
    in_column_groups(device, whole, [&](const Product<T>& product) {
        const bool several = product.x.size.columns > 1;
        const int parts = several ? 1 : parts_for(device, band.size.rows, arguments.count, batch);
        arguments.parts = parts;
        const auto run = [&](auto kernel, int tile_rows) {
            const unsigned blocks =
                product_blocks(device, kernel, divide_up(band.size.rows, tile_rows), product);
            launch(device, kernel, blocks, block_size, arguments, product, device.sum_scratch());
        };
        if (several)
            return run(band_product<T, Terms, 1, most_product_columns, false, batch / 4>, block_size);
        if (parts > 1 || is_small) return run(band_product<T, Terms, 1, 1, true, batch>, block_size / parts);
        run(band_product<T, Terms, rows, 1, false, usual_batch>, rows * block_size);
    });
}

template <class T>
void multiply_band(Device& device, const Band<T>& band, const Product<T>& product) {
    if (std::ssize(band.terms) <= few_band_terms)
        return multiply_terms<few_band_terms>(device, band, product);
    multiply_terms<most_diagonals>(device, band, product);
}

}  // namespace hornbeam::detail::HB_GPU
