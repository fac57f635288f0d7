# The GPU engine's module. It holds the CUDA runtime, so it needs only the driver where it runs.

if(NOT WARPFIND_CUDA)
  return()
endif()

# The toolkit's own installer does not put nvcc on the PATH.
if(NOT CMAKE_CUDA_COMPILER AND NOT DEFINED ENV{CUDACXX})
  find_program(WARPFIND_NVCC nvcc PATHS ENV CUDA_PATH /usr/local/cuda /opt/cuda PATH_SUFFIXES bin)
  if(NOT WARPFIND_NVCC)
    message(STATUS "The GPU engine is not built: no CUDA toolkit was found")
    return()
  endif()
  set(CMAKE_CUDA_COMPILER ${WARPFIND_NVCC} CACHE FILEPATH "The CUDA compiler" FORCE)
endif()

set(nvcc ${CMAKE_CUDA_COMPILER})
if(NOT nvcc)
  set(nvcc $ENV{CUDACXX})
endif()

# A toolkit that is too old, or that refuses the machine's compiler, must not stop the rest of the build.
if(NOT WARPFIND_NVCC_WORKS)
  if(CMAKE_CUDA_HOST_COMPILER)
    list(APPEND nvcc -ccbin ${CMAKE_CUDA_HOST_COMPILER})
  endif()
  file(WRITE ${CMAKE_CURRENT_BINARY_DIR}/trial.cu
       "#include <cub/version.cuh>\nstatic_assert(__CUDACC_VER_MAJOR__ >= 12, \"CUDA 12 is needed\");\n")
  execute_process(COMMAND ${nvcc} -std=c++20 -arch=sm_75 -c trial.cu WORKING_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR}
                  RESULT_VARIABLE failed OUTPUT_VARIABLE said ERROR_VARIABLE said)
  if(failed)
    message(WARNING "The GPU engine is not built: it needs a working CUDA 12 or 13, and nvcc said:\n${said}")
    return()
  endif()
  set(WARPFIND_NVCC_WORKS ON CACHE INTERNAL "")
endif()

# Machine code for Turing, for Ampere and Ada, for Hopper, and for both kinds of Blackwell if the toolkit knows them. The
# driver compiles Hopper's PTX for later cards, but only if it is as new as the toolkit.
if(NOT CMAKE_CUDA_ARCHITECTURES AND NOT DEFINED ENV{CUDAARCHS})
  set(architectures 75-real 80-real 90)
  execute_process(COMMAND ${nvcc} --list-gpu-code OUTPUT_VARIABLE known ERROR_QUIET)
  if(known MATCHES sm_120)
    list(APPEND architectures 100-real 120-real)
  endif()
  set(CMAKE_CUDA_ARCHITECTURES "${architectures}" CACHE STRING "The cards to compile for")
endif()
enable_language(CUDA)
find_package(CUDAToolkit REQUIRED)

# A sanitizer's runtime is linked into programs only, and the driver does not run under it.
get_directory_property(options COMPILE_OPTIONS)
string(REGEX REPLACE "-f(no-)?sanitize[^;>]*" "" options "${options}")
set_directory_properties(PROPERTIES COMPILE_OPTIONS "${options}")

# Apart from the module, so that a test can link it against a stand-in for the CUDA runtime.
add_library(warpfind_cuda_runtime OBJECT runtime.c)
target_include_directories(warpfind_cuda_runtime SYSTEM PUBLIC ${CUDAToolkit_INCLUDE_DIRS})
set_target_properties(warpfind_cuda_runtime PROPERTIES POSITION_INDEPENDENT_CODE ON C_VISIBILITY_PRESET hidden)

# nvcc spends longer on CUDA's headers than on one of these files, once for each architecture. So they are one unit.
file(GLOB kernel_sources CONFIGURE_DEPENDS *.cu)
list(FILTER kernel_sources EXCLUDE REGEX "/sort\\.cu$")
list(JOIN kernel_sources "\"\n#include \"" includes)
file(CONFIGURE OUTPUT kernels.cu CONTENT "#include \"@includes@\"\n" @ONLY)
add_library(warpfind_cuda MODULE sort.cu ${CMAKE_CURRENT_BINARY_DIR}/kernels.cu $<TARGET_OBJECTS:warpfind_cuda_runtime>)
target_compile_options(warpfind_cuda PRIVATE -std=c++20 -Xcompiler=-Wall,-Wextra,-Wshadow
                       "$<$<BOOL:${WARPFIND_WERROR}>:--Werror=all-warnings;-Xcompiler=-Werror>")
target_link_options(warpfind_cuda PRIVATE LINKER:--exclude-libs,ALL LINKER:--no-undefined)
set_target_properties(warpfind_cuda PROPERTIES PREFIX "" OUTPUT_NAME warpfind-cuda CUDA_RUNTIME_LIBRARY Static
                      CUDA_VISIBILITY_PRESET hidden LIBRARY_OUTPUT_DIRECTORY ${WARPFIND_COMPANION_DIR})
install(TARGETS warpfind_cuda LIBRARY DESTINATION lib/warpfind)
