# warpfind-mpi: the main program's `index` and `refresh`, with other ranks as peers. Nothing else links MPI.
if(WARPFIND_MPI)
  find_package(MPI COMPONENTS C)
endif()
if(NOT WARPFIND_MPI OR NOT MPI_C_FOUND)
  message(STATUS "Building without warpfind-mpi")
  return()
endif()

file(GLOB sources CONFIGURE_DEPENDS *.c)
add_executable(warpfind-mpi ${sources})
target_link_libraries(warpfind-mpi PRIVATE warpfind_program MPI::MPI_C)
set_target_properties(warpfind-mpi PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${WARPFIND_BIN_DIR} INSTALL_RPATH_USE_LINK_PATH ON)
