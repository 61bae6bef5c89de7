# A FAKE CUDA driver, runtime and CUPTI, for running the real agent without a GPU. They go to out/fake-cuda.
set(folder "${SYMSCOPE_OUTPUT_DIR}/fake-cuda")
set(programs "${SYMSCOPE_ROOT}/test/gpu/programs")

add_library(symscope_fake_cuda SHARED driver.cpp graphs.cpp kernels.cpp memory.cpp missing_calls.cpp modules.cpp
                                      runtime.cpp tracing.cpp)
target_sources(symscope_fake_cuda PRIVATE checkpoint.cpp digests.cpp managed.cpp mapping.cpp ptx_compiler.cpp
                                          transfers.cpp)
target_include_directories(symscope_fake_cuda PRIVATE "${programs}")
target_compile_definitions(symscope_fake_cuda PRIVATE "FAKE_PTXAS=\"${CUDAToolkit_BIN_DIR}/ptxas\"")
target_link_libraries(symscope_fake_cuda PRIVATE symscope_cubin)
foreach(release 12080 13000)
  math(EXPR major "${release} / 1000")
  add_library(symscope_fake_cupti${major} SHARED cupti.cpp)
  target_compile_definitions(symscope_fake_cupti${major} PRIVATE FAKE_CUPTI_MAJOR=${major}
                                                                 "FAKE_CUPTI_RELEASE=\"${release}\"")
  target_link_libraries(symscope_fake_cupti${major} PRIVATE symscope_fake_cuda)
  set_target_properties(symscope_fake_cupti${major} PROPERTIES OUTPUT_NAME cupti SUFFIX .so.${major})
endforeach()
foreach(library symscope_fake_cuda symscope_fake_cupti12 symscope_fake_cupti13)
  target_include_directories(${library} SYSTEM PRIVATE ${CUDAToolkit_INCLUDE_DIRS}
                             $<TARGET_PROPERTY:CUDA::cupti,INTERFACE_INCLUDE_DIRECTORIES>)
  target_compile_options(${library} PRIVATE -O1)
  set_target_properties(${library} PROPERTIES LIBRARY_OUTPUT_DIRECTORY "${folder}/lib" CXX_VISIBILITY_PRESET default)
endforeach()
set_target_properties(symscope_fake_cuda PROPERTIES OUTPUT_NAME cuda SOVERSION 1)

# The very programs that the GPU tests attach to, and stage faults under.
set(unmanaged_source "${programs}/workstation.cu")
set(unmanaged_flags -DWITHOUT_MANAGED)
set(scenes "${SYMSCOPE_ROOT}/test/gpu/scenes")
file(GLOB buffer_scenes CONFIGURE_DEPENDS "${scenes}/buffer_*.cu")
file(GLOB headers CONFIGURE_DEPENDS "${programs}/*.h" "${scenes}/*.h")
# The fake runtime takes one fatbin.
list(TRANSFORM buffer_scenes PREPEND "-include=" OUTPUT_VARIABLE scenes_flags)
list(APPEND scenes_flags -x cu)
set(scenes_source "${scenes}/main.cpp")
set(scenes_parts ${buffer_scenes})
set(large_module_source "${CMAKE_CURRENT_SOURCE_DIR}/large_module.cu")
set(mended_source "${programs}/replayed.cu")
set(mended_flags -DMENDED)
foreach(name digests live steady workstation unmanaged scenes refitted replayed mended large_module)
  set(source "${programs}/${name}.cu")
  if(DEFINED ${name}_source)
    set(source "${${name}_source}")
  endif()
  add_custom_command(
    OUTPUT ${name}.o
    COMMAND "${CUDAToolkit_NVCC_EXECUTABLE}" -std=c++17 -O1 -g -no-compress -gencode arch=compute_90,code=sm_90
            -DON_FAKE_DRIVER ${${name}_flags} -Xcompiler=-fPIC -c "${source}" -o ${name}.o
    DEPENDS "${source}" ${${name}_parts} ${headers})
  add_executable(symscope_fake_${name} ${name}.o)
  target_link_libraries(symscope_fake_${name} PRIVATE symscope_fake_cuda ${CMAKE_DL_LIBS} pthread)
  set_target_properties(symscope_fake_${name} PROPERTIES LINKER_LANGUAGE CXX OUTPUT_NAME ${name}
                                                         RUNTIME_OUTPUT_DIRECTORY "${folder}")
  add_dependencies(symscope_fake_${name} symscope_fake_cupti12 symscope_fake_cupti13)
endforeach()

add_custom_command(
  OUTPUT host_kernels.cpp
  COMMAND "${CMAKE_COMMAND}" "-DSOURCES=${buffer_scenes}" -DOUTPUT=host_kernels.cpp -P
          "${CMAKE_CURRENT_SOURCE_DIR}/host_kernels.cmake"
  DEPENDS ${buffer_scenes} host_kernels.cmake
  VERBATIM)
target_sources(symscope_fake_scenes PRIVATE host_kernels.cpp)
target_include_directories(symscope_fake_scenes SYSTEM PRIVATE . "${scenes}" ${CUDAToolkit_INCLUDE_DIRS})
target_compile_options(symscope_fake_scenes PRIVATE -w -g0)

add_library(symscope_fake_replayed_kernels MODULE replayed_kernels.cpp)
target_include_directories(symscope_fake_replayed_kernels SYSTEM PRIVATE . "${programs}" ${CUDAToolkit_INCLUDE_DIRS})
target_compile_options(symscope_fake_replayed_kernels PRIVATE -w -O1)
target_link_libraries(symscope_fake_replayed_kernels PRIVATE symscope_fake_cuda)
set_target_properties(symscope_fake_replayed_kernels PROPERTIES OUTPUT_NAME replayed-kernels LIBRARY_OUTPUT_DIRECTORY
                                                                                             "${folder}")
