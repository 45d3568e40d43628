# The kernels that cuda/ and opencl/ each compile into their library.
set(kernels assembly.cu batches.cu matrices.cu multigrid.cu preconditioners.cu solvers.cu sparse.cu)
list(TRANSFORM kernels PREPEND "${CMAKE_CURRENT_SOURCE_DIR}/")
set(HORNBEAM_GPU_KERNELS ${kernels} PARENT_SCOPE)
