#include "agent/snapshot/kernel_module.h"

#include <algorithm>
#include <string>

#include "agent/snapshot/digest_abi.h"

// Made from kernel.cu by the build: the toolkit's machine code, and PTX for sm_75 that any CUDA 12 driver compiles.
extern "C" const unsigned long long symscopeKernelImage[];
extern "C" const unsigned char symscopePortableKernels[];

namespace symscope::agent {
namespace {

constexpr int kFirstSmThatLaunchesEarly = 90;
// On an H200, a lean kernel that asks for this joins SMs that have set aside 8 to 64 KiB. One that asks for 0 joins
// only the first, and an ordinary one stops at 16 KiB.
constexpr int kLittleSharedBytes = 8 << 10;

// A driver that loads lazily refuses code only when it is asked for a kernel.
CUresult loadInto(KernelModule& module, const void* image) {
  CUresult result = driver.moduleLoadData(&module.handle, image);
  if (result != CUDA_SUCCESS) {
    return result;
  }
  for (const auto& [function, name] :
       {std::pair{&module.fewSlices, kFewSlicesKernel}, std::pair{&module.manySlices, kManySlicesKernel},
        std::pair{&module.regions, kRegionsKernel}, std::pair{&module.digests, kDigestsKernel},
        std::pair{&module.leanRegions, kLeanRegionsKernel}, std::pair{&module.leanDigests, kLeanDigestsKernel},
        std::pair{&module.endReplay, kEndReplayKernel}}) {
    result = result == CUDA_SUCCESS ? driver.moduleGetFunction(function, module.handle, name) : result;
  }
  if (result != CUDA_SUCCESS) {
    driver.moduleUnload(module.handle);
  }
  return result;
}

} // namespace

KernelModule KernelModule::load(const DeviceLimits& limits) {
  KernelModule module;
  if (!limits.hasOldDriver && loadInto(module, symscopeKernelImage) == CUDA_SUCCESS) {
    module.launchesEarly = limits.sm >= kFirstSmThatLaunchesEarly;
    return module;
  }
  const CUresult result = loadInto(module, symscopePortableKernels);
  const bool lacksCompiler =
      result == CUDA_ERROR_JIT_COMPILER_NOT_FOUND || result == CUDA_ERROR_JIT_COMPILATION_DISABLED;
  require(result, lacksCompiler ? "Compiling the snapshot kernel's PTX, which needs the driver's "
                                  "libnvidia-ptxjitcompiler and no CUDA_DISABLE_PTX_JIT,"
                                : "Loading the snapshot kernel");
  return module;
}

void KernelModule::askForLittleShared(CUdevice device) const {
  const int sharedBytes = deviceAttribute(device, CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_MULTIPROCESSOR);
  const int percent = kLittleSharedBytes * 100 / std::max(sharedBytes, kLittleSharedBytes);
  for (CUfunction function : {leanRegions, leanDigests, endReplay}) {
    driver.funcSetAttribute(function, CU_FUNC_ATTRIBUTE_PREFERRED_SHARED_MEMORY_CARVEOUT, percent);
  }
}

} // namespace symscope::agent
