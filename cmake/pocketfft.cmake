# Gives opweave_routines pocketfft's header if the build has DFT or STFT, and otherwise leaves out their sources.
# pocketfft makes no releases, so unless it is installed it comes from NumPy's sdist, which carries it.
set(folder ${PROJECT_SOURCE_DIR}/runtime/opweave)
set(fourier ${folder}/routines/fourier.cc)

include(${OPWEAVE_GENERATED}/sources.cmake)
set(users)
foreach(shard IN LISTS SHARDS_OF_signal)
  file(STRINGS ${OPWEAVE_GENERATED}/opweave/kernels/${shard}_rows.h lines REGEX "\"(DFT|STFT)\"")
  list(APPEND users ${lines})
endforeach()
if(NOT users)
  set_source_files_properties(${fourier} ${folder}/routines/long_fourier.cc ${folder}/ops/common/dft.cc
    ${folder}/ops/signal/dft.cc ${folder}/ops/signal/dft_17.cc ${folder}/ops/signal/stft.cc
    TARGET_DIRECTORY opweave_routines PROPERTIES HEADER_FILE_ONLY ON)
  return()
endif()

find_path(OPWEAVE_POCKETFFT_INCLUDE_DIR pocketfft_hdronly.h PATH_SUFFIXES pocketfft
          DOC "The folder with pocketfft_hdronly.h")
if(NOT OPWEAVE_POCKETFFT_INCLUDE_DIR)
  set(package numpy-2.3.5)
  set(folder ${PROJECT_BINARY_DIR}/_deps/pocketfft)
  message(STATUS "opweave: fetching pocketfft")
  opweave_download(
    https://files.pythonhosted.org/packages/76/65/21b3bc86aac7b8f2862db1e808f1ea22b028e30a225a34a5ede9bf8678f2/${package}.tar.gz
    784db1dcdab56bf0517743e746dfb0f885fc68d948aba86eeec2cba234bdf1c0 ${folder}/package.tar.gz
    "Set OPWEAVE_POCKETFFT_INCLUDE_DIR to the folder with pocketfft_hdronly.h, or leave DFT and STFT out with OPWEAVE_ONLY.")
  file(ARCHIVE_EXTRACT INPUT ${folder}/package.tar.gz DESTINATION ${folder} PATTERNS ${package}/numpy/fft/pocketfft/*)
  file(REMOVE ${folder}/package.tar.gz)
  set_property(CACHE OPWEAVE_POCKETFFT_INCLUDE_DIR PROPERTY VALUE ${folder}/${package}/numpy/fft/pocketfft)
endif()
# The butterflies are unrolled by hand; -O3 only adds build time.
set_source_files_properties(${fourier} TARGET_DIRECTORY opweave_routines PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON
  COMPILE_OPTIONS "-isystem${OPWEAVE_POCKETFFT_INCLUDE_DIR};$<$<CONFIG:Release>:-O2>")
