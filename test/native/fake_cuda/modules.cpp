// The FAKE driver's modules and launches. Cubins are real, but only their symbols are used.
#include <algorithm>
#include <cstring>

#include "binary/cubin.h"
#include "device.h"
#include "tracing.h"

namespace fake {
namespace {

using namespace symscope::binary;

constexpr std::size_t kFatbinHeaderBytes = 16;

// The first one of a fatbin, which must not be compressed.
Bytes cubinIn(const void* fatbin) {
  const auto* start = static_cast<const std::uint8_t*>(fatbin);
  std::uint64_t sizeBytes = 0;
  std::memcpy(&sizeBytes, start + 8, sizeof sizeBytes);
  for (Bytes rest(start + kFatbinHeaderBytes, sizeBytes); !rest.empty(); rest = rest.subspan(8)) {
    if (const std::optional<std::size_t> cubinBytes = cubinSizeBytes(rest)) {
      return rest.first(*cubinBytes);
    }
  }
  std::abort();
}

CUmodule load(Bytes bytes, Device& gpu) {
  auto* module = new CUmod_st{{bytes.begin(), bytes.end()}};
  const Cubin cubin(module->cubin);
  for (const CubinVariable& variable : cubin.variables()) {
    const CUdeviceptr address = gpu.allocate(variable.sizeBytes);
    if (const Bytes section = cubin.contents(cubin.elf().section(variable.section)); !section.empty()) {
      std::memcpy(reinterpret_cast<void*>(address), &section[variable.offsetBytes], variable.sizeBytes);
    }
    module->globals[std::string(variable.name)] = {address, variable.sizeBytes};
  }
  for (const CubinKernel& kernel : cubin.kernels()) {
    CUfunc_st& function = module->functions[std::string(kernel.name)] = {std::string(kernel.name), module};
    for (const KernelParameter& parameter : cubin.parameters(kernel.name).parameters) {
      function.parameters.emplace_back(parameter.offsetBytes, parameter.sizeBytes);
    }
  }
  return module;
}

CUresult launchOn(CUstream handle, const Launch& launch) {
  return locked(
      [&](Device&) { return created(handle) && handle->capture ? capture(handle->capture, launch) : run(launch); });
}

} // namespace

Launch Launch::of(CUfunction function, unsigned blocks, void** pointers) {
  Launch launch{function, blocks};
  for (const auto& [offsetBytes, sizeBytes] : function->parameters) {
    launch.arguments.resize(offsetBytes + sizeBytes);
    std::memcpy(&launch.arguments[offsetBytes], *pointers++, sizeBytes);
  }
  return launch;
}

} // namespace fake

using namespace fake;

CUresult cuModuleLoadData(CUmodule* module, const void* image) {
  return FAKE_TRACED(cuModuleLoadData, (module, image), [&] {
    static std::atomic<std::uint32_t> loads = 0;
    const CUresult result = locked([&](Device& gpu) { return give(module, load(cubinIn(image), gpu)); });
    if (result == CUDA_SUCCESS) {
      const std::vector<std::uint8_t>& cubin = (*module)->cubin;
      CUpti_ModuleResourceData data{++loads, cubin.size(), reinterpret_cast<const char*>(cubin.data())};
      reportResource(CUPTI_CBID_RESOURCE_MODULE_LOADED, &data);
    }
    return result;
  });
}

CUresult cuModuleUnload(CUmodule module) {
  return locked([&](Device& gpu) {
    for (const auto& [name, place] : module->globals) {
      gpu.free(place.first);
    }
    delete module;
    return CUDA_SUCCESS;
  });
}

CUresult cuModuleGetGlobal(CUdeviceptr* address, std::size_t* sizeBytes, CUmodule module, const char* name) {
  return FAKE_TRACED(cuModuleGetGlobal_v2, (address, sizeBytes, module, name), [&] {
    if (!module->globals.contains(name)) {
      return CUDA_ERROR_NOT_FOUND;
    }
    std::tie(*address, *sizeBytes) = module->globals.at(name);
    return CUDA_SUCCESS;
  });
}

CUresult cuModuleGetFunction(CUfunction* function, CUmodule module, const char* name) {
  return module->functions.contains(name) ? give(function, &module->functions.at(name)) : CUDA_ERROR_NOT_FOUND;
}

CUresult cuModuleGetFunctionCount(unsigned* count, CUmodule module) { return give(count, module->functions.size()); }
CUresult cuFuncGetModule(CUmodule* module, CUfunction function) { return give(module, function->module); }
CUresult cuFuncGetName(const char** name, CUfunction function) { return give(name, function->name.c_str()); }
CUresult cuFuncGetAttribute(int* value, CUfunction_attribute, CUfunction) { return give(value, 0); }
CUresult cuOccupancyMaxActiveBlocksPerMultiprocessor(int* blocks, CUfunction, int, std::size_t) {
  return give(blocks, 1);
}

CUresult cuFuncGetParamInfo(CUfunction function, std::size_t index, std::size_t* offsetBytes, std::size_t* sizeBytes) {
  if (index >= function->parameters.size()) {
    return CUDA_ERROR_INVALID_VALUE;
  }
  std::tie(*offsetBytes, *sizeBytes) = function->parameters[index];
  return CUDA_SUCCESS;
}

CUresult cuLaunchKernel(CUfunction function, unsigned gridX, unsigned gridY, unsigned gridZ, unsigned blockX,
                        unsigned blockY, unsigned blockZ, unsigned sharedBytes, CUstream stream, void** pointers,
                        void** extra) {
  return FAKE_TRACED(cuLaunchKernel,
                     (function, gridX, gridY, gridZ, blockX, blockY, blockZ, sharedBytes, stream, pointers, extra),
                     [&] { return launchOn(stream, Launch::of(function, gridX, pointers)); });
}

CUresult cuLaunchKernelEx(const CUlaunchConfig* config, CUfunction function, void** pointers, void**) {
  return launchOn(config->hStream, Launch::of(function, config->gridDimX, pointers));
}
