# Honours `omp simd`, which lets sums be vectorised. It links no OpenMP runtime.
target_compile_options(kbqa PRIVATE -fopenmp-simd)
# At -O2, GCC would otherwise vectorise only loops of a known length.
target_compile_options(kbqa PRIVATE $<$<CXX_COMPILER_ID:GNU>:-fvect-cost-model=dynamic>)
