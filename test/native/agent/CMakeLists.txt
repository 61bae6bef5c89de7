# Nothing in these sources needs CUDA, so a build without a toolkit tests them too.
set(agent "${SYMSCOPE_ROOT}/native/agent")
if(TARGET symscope_agent)
  set(state symscope_agent_parts)
else()
  file(GLOB sources CONFIGURE_DEPENDS "${agent}/state/*.cpp")
  add_library(symscope_agent_state STATIC ${sources} "${agent}/base/threads.cpp" "${agent}/control/gate.cpp"
                                          "${agent}/link/journal.cpp" "${agent}/link/origin_scope.cpp"
                                          "${agent}/link/settings.cpp")
  target_link_libraries(symscope_agent_state PUBLIC symscope_wire symscope_cubin)
  set(state symscope_agent_state)
endif()
symscope_test(agent_state_test blocks_test.cpp buffers_test.cpp coverage_test.cpp memory_test.cpp order_test.cpp
              origin_scope_test.cpp sm_room_test.cpp LIBS ${state})

if(TARGET symscope_agent)
  set(cupti_headers $<TARGET_PROPERTY:CUDA::cupti,INTERFACE_INCLUDE_DIRECTORIES>)
  find_file(SYMSCOPE_CALL_LIST cupti_driver_cbid.h REQUIRED NO_DEFAULT_PATH PATHS ${CUDAToolkit_INCLUDE_DIRS}
            "${CUDAToolkit_LIBRARY_ROOT}/extras/CUPTI/include")
  file(GLOB fetched CONFIGURE_DEPENDS "${SYMSCOPE_ROOT}/.cache/cuda-headers/*/cupti_driver_cbid.h")
  set(call_lists "${SYMSCOPE_CALL_LIST}" ${fetched})
  list(GET call_lists -1 newest)
  get_filename_component(newest "${newest}" DIRECTORY)
  list(JOIN call_lists "\",\"" quoted_lists)

  add_library(symscope_newer_calls_check OBJECT newer_calls_check.cpp)
  target_include_directories(symscope_newer_calls_check SYSTEM PRIVATE "${newest}" ${CUDAToolkit_INCLUDE_DIRS} ${cupti_headers})
  symscope_test(call_lists_test call_lists_test.cpp LIBS symscope_agent_parts)
  target_compile_definitions(call_lists_test PRIVATE "SYMSCOPE_CALL_LISTS=\"${quoted_lists}\"")

  add_test(NAME agent_imports_test COMMAND sh "${CMAKE_CURRENT_SOURCE_DIR}/imports_test.sh" $<TARGET_FILE:symscope_agent>)
endif()
