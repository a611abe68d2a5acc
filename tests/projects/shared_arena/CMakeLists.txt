cmake_minimum_required(VERSION 3.21)
project(shared_arena ${LANGUAGE})

add_subdirectory("${MODELS}/first" first)
add_subdirectory("${MODELS}/second" second)

add_executable(app main.c ${STARTUP})
set_source_files_properties(main.c PROPERTIES LANGUAGE ${LANGUAGE})
target_link_libraries(app first second)
