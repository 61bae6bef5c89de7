#include "agent/state/kernels.h"

#include "agent/agent.h"

namespace symscope::agent {
namespace {

constexpr int kMaxFreshMaps = 16;

int attributeOf(CUfunction function, CUfunction_attribute attribute) {
  int value = 0;
  driver.funcGetAttribute(&value, attribute, function);
  return value;
}

KernelPtr learnKernel(Context& context, const void* handle) {
  Agent& self = agent();
  const ContextScope scope(context.handle);
  const RelaxedCapture relaxed;
  auto* function = static_cast<CUfunction>(const_cast<void*>(handle));
  CUmodule module = nullptr;
  ModuleClues clues;
  if (driver.funcGetModule(&module, function) != CUDA_SUCCESS) {
    auto* libraryKernel = static_cast<CUkernel>(const_cast<void*>(handle));
    if (driver.kernelGetFunction(&function, libraryKernel) != CUDA_SUCCESS ||
        driver.funcGetModule(&module, function) != CUDA_SUCCESS) {
      return nullptr;
    }
    if (driver.kernelGetLibrary != nullptr) {
      driver.kernelGetLibrary(&clues.library, libraryKernel);
    }
  }
  const char* name = nullptr;
  clues.kernelName = driver.funcGetName(&name, function) == CUDA_SUCCESS && name != nullptr ? name : "";

  auto kernel = std::make_shared<Kernel>();
  kernel->id = self.journal.newId();
  kernel->name = clues.kernelName;
  kernel->module = moduleFor(context, module, clues);
  kernel->selected = self.settings().kernels.accepts(clues.kernelName);
  kernel->followsArguments = self.settings().buffers && self.settings().bufferKernels.accepts(clues.kernelName);

  Json entity = Json::entity("kernel");
  entity.set("id", kernel->id).set("context", context.id).set("name", clues.kernelName);
  entity.set("registers", attributeOf(function, CU_FUNC_ATTRIBUTE_NUM_REGS));
  entity.set("staticSharedBytes", attributeOf(function, CU_FUNC_ATTRIBUTE_SHARED_SIZE_BYTES));
  entity.set("localBytes", attributeOf(function, CU_FUNC_ATTRIBUTE_LOCAL_SIZE_BYTES));
  Json parameters = Json::array();
  for (Kernel::Parameter parameter{};
       driver.funcGetParamInfo(function, kernel->parameters.size(), &parameter.offsetBytes, &parameter.sizeBytes) ==
       CUDA_SUCCESS;) {
    kernel->parameters.push_back(parameter);
    kernel->parameterBytes = std::max(kernel->parameterBytes, parameter.offsetBytes + parameter.sizeBytes);
    parameters.push(Json::array().push(parameter.offsetBytes).push(parameter.sizeBytes));
  }
  entity.set("parameters", parameters);
  if (kernel->module) {
    entity.set("module", kernel->module->id);
  }
  // Pointers in its module's symbols may lead to host memory that was mapped a moment ago.
  static std::atomic<int> freshMaps = 0;
  self.host.describeMemory(kernel->module && !kernel->module->regions.empty() && freshMaps++ < kMaxFreshMaps);

  const std::lock_guard guard(self.lock);
  // One kernel may be launched by both of its handles, and two threads may meet it at once.
  const auto [entry, isNew] = context.kernels.try_emplace(function, kernel);
  if (isNew) {
    self.journal.writeEntity(entity);
  }
  kernel = entry->second;
  return context.kernels[handle] = kernel;
}

} // namespace

KernelPtr kernelFor(Context& context, const void* handle) {
  if (handle == nullptr) {
    return nullptr;
  }
  {
    const std::lock_guard guard(agent().lock);
    if (const auto found = context.kernels.find(handle); found != context.kernels.end()) {
      return found->second;
    }
  }
  return learnKernel(context, handle);
}

wire::Op describeLaunch(const Kernel& kernel, const LaunchShape& shape) {
  const auto& [grid, block, sharedBytes, cluster, flags] = shape;
  return {.kind = wire::OpKind::Launch,
          .flags = flags,
          .subject = kernel.id,
          .detail = {grid[0], grid[1], grid[2], block[0], block[1], block[2], sharedBytes, cluster[0], cluster[1],
                     cluster[2]}};
}

void packArguments(const Kernel& kernel, void** pointers, void** extra, std::vector<std::byte>& packed) {
  packed.assign(kernel.parameterBytes, std::byte{0});
  if (pointers != nullptr) {
    for (const Kernel::Parameter& parameter : kernel.parameters) {
      if (const void* argument = *pointers++; argument != nullptr) {
        std::memcpy(&packed[parameter.offsetBytes], argument, parameter.sizeBytes);
      }
    }
    return;
  }
  const std::byte* buffer = nullptr;
  const std::size_t* bufferBytes = nullptr;
  for (; extra != nullptr && extra[0] != CU_LAUNCH_PARAM_END; extra += 2) {
    if (extra[0] == CU_LAUNCH_PARAM_BUFFER_POINTER) {
      buffer = static_cast<const std::byte*>(extra[1]);
    } else if (extra[0] == CU_LAUNCH_PARAM_BUFFER_SIZE) {
      bufferBytes = static_cast<const std::size_t*>(extra[1]);
    }
  }
  packed.resize(buffer != nullptr && bufferBytes != nullptr ? std::min(*bufferBytes, packed.size()) : 0);
  std::copy_n(buffer, packed.size(), packed.begin());
}

} // namespace symscope::agent
