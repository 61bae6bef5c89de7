# Linked into the target process as part of the agent, so it uses no library.
add_library(symscope_cubin STATIC cubin.cpp elf_file.cpp host_symbols.cpp mapped_file.cpp names.cpp)

find_package(ZLIB REQUIRED)
foreach(library dw elf lz4 zstd)
  string(TOUPPER ${library} name)
  find_library(SYMSCOPE_${name}_LIBRARY ${library} REQUIRED)
endforeach()

add_library(
  symscope_binary STATIC
  banks.cpp
  binary_file.cpp
  code_json.cpp
  debug_file.cpp
  device_dwarf.cpp
  dwarf_file.cpp
  fatbin.cpp
  host_dwarf.cpp
  host_image.cpp
  json_writer.cpp
  machine_code.cpp
  ptx_variable.cpp
  read_cubin.cpp
  read_ptx.cpp
  references.cpp
  type_table.cpp)
# Its time goes into decompression and libdw, so a higher level would only slow the build.
target_compile_options(symscope_binary PRIVATE $<$<CONFIG:Release>:-O1>)
target_link_libraries(symscope_binary PUBLIC symscope_cubin ZLIB::ZLIB "${SYMSCOPE_DW_LIBRARY}" "${SYMSCOPE_ELF_LIBRARY}"
                                             "${SYMSCOPE_LZ4_LIBRARY}" "${SYMSCOPE_ZSTD_LIBRARY}")
