# Libraries that the program loads in place of something that a test cannot have.
file(GLOB stand_ins CONFIGURE_DEPENDS ${CMAKE_CURRENT_LIST_DIR}/*.c)
foreach(source ${stand_ins})
  get_filename_component(name ${source} NAME_WE)
  add_library(stand_in_${name} MODULE ${source})
  set_target_properties(stand_in_${name} PROPERTIES PREFIX "" OUTPUT_NAME ${name} LIBRARY_OUTPUT_DIRECTORY
                                                    ${CMAKE_BINARY_DIR}/tests)
endforeach()
