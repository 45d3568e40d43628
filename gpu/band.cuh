#pragma once

#include <algorithm>

#include "core/matrix/packed/layouts.hpp"
#include "gpu/product.cuh"

namespace hornbeam::detail::HB_GPU {

/// A Term with its address resolved. The default value pads a batch: its offset is out of range for every
/// row.
template <class T>
struct DeviceTerm {
    const T* values = nullptr;
    unsigned offset = 1U << 31U;
    bool conjugate = false;
};

/// Passed by value, so that the kernel reads the terms from constant memory.
template <class T, int Terms>
struct BandArguments {
    unsigned rows;
    unsigned columns;
    int count;
    int parts;  ///< The warps that share a row's terms.
    DeviceTerm<T> terms[Terms];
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

/// DIA SpMV, with one thread for each row. With `Split`, several warps share each row's terms, which keeps
/// the GPU busy when rows are few. All the loads of a batch are issued before the first is used.
template <class T, int Terms, int Columns, bool Split, int Batch>
__global__ void __launch_bounds__(block_size, Columns == 1 ? 4 : 3)
    band_product(const __grid_constant__ BandArguments<T, Terms> band,
                 const __grid_constant__ Product<T> product, SumScratch scratch) {
    const int parts = Split ? band.parts : 1;
    const int tile_rows = block_size / parts;
    const int part = Split ? static_cast<int>(threadIdx.x) / tile_rows : 0;
    const int columns = Columns == 1 ? 1 : static_cast<int>(product.x.size.columns);
    RowWriter<T> writer(product);

    const T* x = opaque(product.x.data);

    for (unsigned first = blockIdx.x * tile_rows; first < band.rows; first += gridDim.x * tile_rows) {
        const unsigned row = first + threadIdx.x - part * tile_rows;
        const bool writes = row < band.rows && part == 0;
        const T partner = writer.partner(writes, row);
        // A row past the end has no columns.
        const unsigned limit = row < band.rows ? band.columns : 0;
        T sums[Columns] = {};
#pragma unroll 1
        for (int first_term = part * Batch; first_term < band.count; first_term += parts * Batch) {
            T values[Batch];
            T xs[Batch][Columns];
#pragma unroll
            for (int b = 0; b < Batch; ++b) {
                const DeviceTerm<T>& term = band.terms[first_term + b];
                const unsigned column = row + term.offset;
                values[b] = load_if<CacheUse::often>(column < limit, term.values + row);
                if (is_complex<T> && term.conjugate) values[b] = conj(values[b]);
#pragma unroll
                for (int j = 0; j < Columns; ++j) {
                    xs[b][j] = load_if<CacheUse::often>(column < limit && j < columns,
                                                        x + j * product.x.stride + column);
                }
            }
#pragma unroll
            for (int b = 0; b < Batch; ++b) {
#pragma unroll
                for (int j = 0; j < Columns; ++j) sums[j] += values[b] * xs[b][j];
            }
        }
        if constexpr (Split) sums[0] = sum_of_parts(sums[0], parts);
#pragma unroll
        for (int j = 0; j < Columns; ++j) {
            if (!writes || j >= columns) continue;

            writer.write(row, j,
                         is_finite(sums[j]) ? sums[j] : row_without_holes(band, product.x.column(j), row),
                         partner);
        }
    }
    if constexpr (Columns == 1) writer.finish(scratch);
}

template <int Terms, class T>
void multiply_terms(Device& device, const Band<T>& band, const Product<T>& whole) {
    constexpr int batch = sizeof(T) > 8 ? 4 : 8;
    BandArguments<T, Terms> arguments{static_cast<unsigned>(band.size.rows),
                                      static_cast<unsigned>(band.size.columns),
                                      static_cast<int>(band.terms.size()),

                                      1,
                                      {}};
    std::transform(band.terms.begin(), band.terms.end(), arguments.terms, [&](const Term& term) {
        return DeviceTerm<T>{band.values + term.shift, static_cast<unsigned>(term.offset), term.conjugate};
    });
    in_column_groups(device, whole, [&](const Product<T>& product) {
        const bool several = product.x.size.columns > 1;
        const int parts = several ? 1 : parts_for(device, band.size.rows, arguments.count, batch);
        arguments.parts = parts;
        const auto kernel = several     ? band_product<T, Terms, most_product_columns, false, batch / 4>
                            : parts > 1 ? band_product<T, Terms, 1, true, batch>
                                        : band_product<T, Terms, 1, false, batch>;
        const unsigned blocks =
            product_blocks(device, kernel, divide_up(band.size.rows, block_size / parts), product);
        launch(device, kernel, blocks, block_size, arguments, product, device.sum_scratch());
    });
}

template <class T>
void multiply_band(Device& device, const Band<T>& band, const Product<T>& product) {
    if (std::ssize(band.terms) <= few_band_terms)
        return multiply_terms<few_band_terms>(device, band, product);
    multiply_terms<most_diagonals>(device, band, product);
}

}  // namespace hornbeam::detail::HB_GPU
