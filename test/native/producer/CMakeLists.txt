add_library(symscope_producer STATIC producer.cpp)
target_include_directories(symscope_producer PUBLIC .)
target_link_libraries(symscope_producer PUBLIC symscope_wire)

add_executable(symscope-replay replay.cpp)
target_link_libraries(symscope-replay PRIVATE symscope_producer "${SYMSCOPE_ZSTD_LIBRARY}")

add_executable(symscope-synthetic synthetic.cpp)
target_link_libraries(symscope-synthetic PRIVATE symscope_producer)
