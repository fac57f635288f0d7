# The table of index-format/text/fold.h, made from the keys of src/base/.

warpfind_sources(base_sources ${PROJECT_SOURCE_DIR}/src/base)
add_executable(make_fold_table fold_table.c ${base_sources})
target_link_libraries(make_fold_table PRIVATE warpfind_libraries)
add_custom_command(OUTPUT made_fold_table.c COMMAND make_fold_table made_fold_table.c DEPENDS make_fold_table)
add_library(warpfind_fold_table STATIC made_fold_table.c)
target_link_libraries(warpfind_core PUBLIC warpfind_fold_table)
