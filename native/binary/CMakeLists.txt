# Linked into the target process as part of the agent, so it uses no library.
add_library(symscope_cubin STATIC cubin.cpp elf_file.cpp names.cpp)
