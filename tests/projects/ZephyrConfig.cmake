# A stand-in for the part of Zephyr's build system that a module uses. The test sets the CONFIG_ variables.
enable_language(C)
add_library(zephyr_interface INTERFACE)
add_executable(app)
target_link_libraries(app zephyr_interface)

file(WRITE "${CMAKE_BINARY_DIR}/zephyr/kernel.h" "#include <stdio.h>\n#define printk printf\n")
target_include_directories(zephyr_interface INTERFACE "${CMAKE_BINARY_DIR}")

macro(zephyr_library)
    add_library(module STATIC)
    target_link_libraries(module zephyr_interface)
    target_link_libraries(app module)
endmacro()

function(zephyr_library_sources)
    target_sources(module PRIVATE ${ARGN})
endfunction()

function(zephyr_include_directories folder)
    target_include_directories(zephyr_interface INTERFACE "${folder}")
endfunction()

add_subdirectory("${EXTRA_ZEPHYR_MODULES}/zephyr" module)
