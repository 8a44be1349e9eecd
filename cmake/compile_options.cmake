# Options for opweave's own targets. They are set after the dependencies, which keep theirs.

# Without -ffp-contract=off, GCC fuses a * b + c and results depend on the instruction set.
add_compile_options("$<$<COMPILE_LANGUAGE:CXX>:-Wall;-Wextra;-ffp-contract=off;-fno-math-errno>")
# So that a program or an operator library can drop what it does not call.
add_compile_options("$<$<COMPILE_LANGUAGE:CXX>:-ffunction-sections;-fdata-sections>")
# A parent project that chose no build type should not get unoptimised kernels.
add_compile_options("$<$<AND:$<COMPILE_LANGUAGE:CXX>,$<CONFIG:>>:-O2;-DNDEBUG>")
# For compute capability 8.0 and later. One PTX serves every architecture, which halves the build time.
set(OPWEAVE_DEFAULT_GENCODE "arch=compute_80,code=[sm_80,sm_90,compute_80]")
# GCC 12 warns, wrongly, about "text" + std::string, and takes the sources of a unity build for headers.
add_compile_options("$<$<COMPILE_LANG_AND_ID:CXX,GNU>:-Wno-restrict;-Wno-subobject-linkage>")
# Collecting its garbage less often saves GCC a tenth of its time.
add_compile_options("$<$<COMPILE_LANG_AND_ID:CXX,GNU>:--param=ggc-min-heapsize=524288>")
if(NOT OPWEAVE_AVX512)
  add_compile_definitions(OPWEAVE_WITHOUT_AVX512)
endif()
if(NOT OPWEAVE_SSSE3)
  add_compile_definitions(OPWEAVE_WITHOUT_SSSE3)
endif()
if(OPWEAVE_WERROR)
  add_compile_options($<$<COMPILE_LANGUAGE:CXX>:-Werror>)
endif()
if(OPWEAVE_SANITIZE)
  add_compile_options(
    "$<$<COMPILE_LANGUAGE:CXX>:-fsanitize=${OPWEAVE_SANITIZE};-fno-sanitize-recover=all;-g1;-D_GLIBCXX_ASSERTIONS>")
  add_link_options(-fsanitize=${OPWEAVE_SANITIZE})
  add_compile_definitions(OPWEAVE_SANITIZED)
endif()
if(OPWEAVE_FUZZ)
  # Tracing every comparison of the kernels costs more runs than it saves.
  add_compile_options("$<$<COMPILE_LANGUAGE:CXX>:-fsanitize=fuzzer-no-link;-fno-sanitize-coverage=trace-cmp>")
endif()
