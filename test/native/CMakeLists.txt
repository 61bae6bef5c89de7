find_package(doctest REQUIRED)

add_library(symscope_test_main STATIC main.cpp)
target_link_libraries(symscope_test_main PUBLIC doctest::doctest)
target_compile_options(symscope_test_main PRIVATE -O0)

# symscope_test(NAME SOURCE... [LIBS TARGET...]) builds one doctest program and gives it to ctest.
function(symscope_test name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "" "LIBS")
  add_executable(${name} ${arg_UNPARSED_ARGUMENTS})
  target_link_libraries(${name} PRIVATE symscope_test_main ${arg_LIBS})
  target_compile_definitions(${name} PRIVATE "SYMSCOPE_FIXTURES_DIR=\"${SYMSCOPE_ROOT}/test/fixtures\""
                                             DOCTEST_CONFIG_SUPER_FAST_ASSERTS)
  target_compile_options(${name} PRIVATE -O1)
  add_test(NAME ${name} COMMAND ${name})
  set_tests_properties(${name} PROPERTIES TIMEOUT 600)
endfunction()

add_subdirectory(producer)
add_subdirectory(recorder)
add_subdirectory(binary)
