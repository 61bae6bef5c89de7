symscope_test(cubin_test cubin_test.cpp hostile_test.cpp LIBS symscope_cubin)

find_package(ZLIB REQUIRED)
symscope_sanitized(symscope_binary_asan address,undefined symscope_cubin symscope_binary)
symscope_test(binary_fuzz_test fuzz_test.cpp LIBS symscope_binary_asan)
