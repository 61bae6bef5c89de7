# Machine code for each generation from sm_75, and PTX for later ones.
execute_process(COMMAND "${CUDAToolkit_NVCC_EXECUTABLE}" --list-gpu-code OUTPUT_VARIABLE known_architectures)
set(architectures "")
foreach(sm 75 80 90 100 110 120)
  if(known_architectures MATCHES "sm_${sm}\n")
    list(APPEND architectures -gencode "arch=compute_${sm},code=sm_${sm}")
  endif()
endforeach()
file(GLOB device_code CONFIGURE_DEPENDS snapshot/*.cu snapshot/*.cuh)
list(APPEND device_code snapshot/kernel_abi.h snapshot/digest_abi.h snapshot/elements.h snapshot/tally.h
     ../wire/device_records.h ../wire/digest.h)
# In a conda environment, CUDAToolkit_BIN_DIR has only a link to nvcc.
cmake_path(GET CUDAToolkit_NVCC_EXECUTABLE PARENT_PATH tools)
# No host code comes of this, so a host compiler that is newer than the toolkit will do.
set(compile_kernels "${CUDAToolkit_NVCC_EXECUTABLE}" -std=c++20 -allow-unsupported-compiler "-I${PROJECT_SOURCE_DIR}"
                    "${CMAKE_CURRENT_SOURCE_DIR}/snapshot/kernel.cu")
add_custom_command(
  OUTPUT kernel_image.c
  COMMAND ${compile_kernels} -fatbin ${architectures} -gencode arch=compute_90,code=compute_90 -o kernel.fatbin
  COMMAND "${tools}/bin2c" --const --type longlong --padd 0 --name symscopeKernelImage kernel.fatbin >
          kernel_image.c
  DEPENDS ${device_code})
# For a driver that is older than the toolkit.
add_custom_command(
  OUTPUT portable_kernels.c portable_kernels.ptx
  COMMAND ${compile_kernels} -ptx -arch=compute_75 -o kernel.ptx
  COMMAND "${CMAKE_COMMAND}" -DINPUT=kernel.ptx -DOUTPUT=portable_kernels.ptx -P
          "${CMAKE_CURRENT_SOURCE_DIR}/portable_ptx.cmake"
  COMMAND "${tools}/bin2c" --const --padd 0 --name symscopePortableKernels portable_kernels.ptx >
          portable_kernels.c
  DEPENDS ${device_code} portable_ptx.cmake)

find_file(SYMSCOPE_DRIVER_TYPES driver_types.h PATHS ${CUDAToolkit_INCLUDE_DIRS} NO_DEFAULT_PATH REQUIRED)
file(STRINGS "${SYMSCOPE_DRIVER_TYPES}" error_lines REGEX "^ +cudaError[A-Za-z0-9]+ += +[0-9]+")
set(error_cases "")
foreach(line IN LISTS error_lines)
  string(REGEX REPLACE "^ +([A-Za-z0-9]+) += +([0-9]+).*" "case \\2: return \"\\1\";\n" case "${line}")
  string(APPEND error_cases "${case}")
endforeach()
file(CONFIGURE OUTPUT runtime_error_names.inc CONTENT "${error_cases}")

file(GLOB sources CONFIGURE_DEPENDS */*.cpp)
list(FILTER sources EXCLUDE REGEX "/entry.cpp$")
add_library(symscope_agent_parts STATIC ${sources} kernel_image.c portable_kernels.c)
# One unit for each layer, because CUDA's headers take longer to compile and to lint than most files do.
set_target_properties(symscope_agent_parts PROPERTIES UNITY_BUILD ON UNITY_BUILD_MODE GROUP)
foreach(source IN LISTS sources)
  cmake_path(GET source PARENT_PATH folder)
  cmake_path(GET folder FILENAME layer)
  set_source_files_properties("${source}" PROPERTIES UNITY_GROUP ${layer})
endforeach()
# A launch calls the C library many times. It also clears small structs, which generic tuning does with a slow `rep stos`.
target_compile_options(symscope_agent_parts PRIVATE -fno-plt $<$<STREQUAL:${CMAKE_SYSTEM_PROCESSOR},x86_64>:-mtune=skylake>)
target_include_directories(symscope_agent_parts PRIVATE "${CMAKE_CURRENT_BINARY_DIR}")
target_include_directories(symscope_agent_parts SYSTEM PUBLIC ${CUDAToolkit_INCLUDE_DIRS}
                           $<TARGET_PROPERTY:CUDA::cupti,INTERFACE_INCLUDE_DIRECTORIES>)
target_link_libraries(symscope_agent_parts PUBLIC symscope_wire symscope_cubin ${CMAKE_DL_LIBS} pthread)

add_library(symscope_agent SHARED session/entry.cpp)
set_target_properties(symscope_agent PROPERTIES OUTPUT_NAME symscope-agent)
target_link_libraries(symscope_agent PRIVATE symscope_agent_parts)
# Its own C++ runtime cannot clash with the program's, and CUPTI keeps pointers into it for good.
target_link_options(symscope_agent PRIVATE -static-libstdc++ -static-libgcc -Wl,-z,nodelete -Wl,-z,defs
                    "-Wl,--version-script=${CMAKE_CURRENT_SOURCE_DIR}/exports.map")

