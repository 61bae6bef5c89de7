// The lives of modules, libraries and contexts.
#include "agent/calls/module_calls.h"

#include "agent/calls/call.h"
#include "agent/host/code_summary.h"
#include "agent/state/kernels.h"
#include "agent/state/retirement.h"

namespace symscope::agent {
namespace {

CodeOrigin originOf(const void* code) { return {.address = addressOf(code)}; }
CodeOrigin originOf(const char* path) { return {.path = path != nullptr ? path : ""}; }

ModulePtr bindCurrent(const Call& call, CUmodule module, const ModuleClues& clues) {
  Context* context = contextFor(call.data->context);
  return context != nullptr ? moduleFor(*context, module, clues) : nullptr;
}

// Every form of these calls starts with the handle's place and the code or its file.
template <typename Handle, typename Source>
struct LoadParameters {
  Handle* handle;
  Source source;
};

template <typename Source>
void onModuleLoad(Call& call) {
  contextFor(call.data->context);
  const auto given = call.parameters<LoadParameters<CUmodule, Source>>();
  call.describeArguments = [given](Json& arguments) { describeCode(arguments, given.source); };
  call.onSuccess = [&call, given] { bindCurrent(call, *given.handle, {.origin = originOf(given.source)}); };
}

template <typename Source>
void onLibraryLoad(Call& call) {
  const auto given = call.parameters<LoadParameters<CUlibrary, Source>>();
  call.describeArguments = [given](Json& arguments) { describeCode(arguments, given.source); };
  call.onSuccess = [given] {
    const std::lock_guard guard(agent().lock);
    agent().libraries[*given.handle] = originOf(given.source);
  };
}

void onLibraryGetModule(Call& call) {
  call.onSuccess = [&call, given = call.parameters<cuLibraryGetModule_params>()] {
    bindCurrent(call, *given.pMod, {.library = given.library});
  };
}

void onKernelGetFunction(Call& call) {
  call.onSuccess = [&call, given = call.parameters<cuKernelGetFunction_params>()] {
    if (Context* context = contextFor(call.data->context)) {
      kernelFor(*context, given.kernel);
    }
  };
}

void describeLookup(Call& call, const char* name, CUmodule handle) {
  call.describeArguments = [&call, name, handle](Json& arguments) {
    arguments.set("name", name != nullptr ? name : "");
    Agent& self = agent();
    const std::lock_guard guard(self.lock);
    const auto context = self.contexts.find(call.data->context);
    if (context != self.contexts.end() && context->second->modules.contains(handle)) {
      arguments.set("module", context->second->modules.at(handle)->id);
    }
  };
}

// The runtime looks addresses up for its own use, and keeps them to itself.
void noteLookup(const Call& call, const CUdeviceptr* address) {
  if (!call.madeByRuntime && address != nullptr) {
    noteAddressTaken(*address);
  }
}

void onModuleGetGlobal(Call& call) {
  const auto given = call.parameters<cuModuleGetGlobal_v2_params>();
  describeLookup(call, given.name, given.hmod);
  call.onSuccess = [&call, given] {
    bindCurrent(call, given.hmod, {});
    noteLookup(call, given.dptr);
  };
}

template <typename Parameters>
void onLibraryGetVariable(Call& call) {
  const auto given = call.parameters<Parameters>();
  call.onExit = [&call, given](CUresult result) {
    // A name that is not found has loaded the library too, and its symbols show what was meant.
    CUmodule module = nullptr;
    if ((result == CUDA_SUCCESS || result == CUDA_ERROR_NOT_FOUND) && call.data->context != nullptr &&
        driver.libraryGetModule(&module, given.library) == CUDA_SUCCESS) {
      bindCurrent(call, module, {.library = given.library});
    }
    describeLookup(call, given.name, module);
    if (result == CUDA_SUCCESS) {
      noteLookup(call, given.dptr);
    }
  };
}

void onModuleGetFunction(Call& call) {
  const auto& given = call.parameters<cuModuleGetFunction_params>();
  describeLookup(call, given.name, given.hmod);
}

void onLibraryGetKernel(Call& call) {
  describeLookup(call, call.parameters<cuLibraryGetKernel_params>().name, nullptr);
}

void onModuleUnload(Call& call) {
  CUmodule handle = call.parameters<cuModuleUnload_params>().hmod;
  unloadModules(
      [&](const Module& module) { return (module.handle == handle && module.library == nullptr) || module.partial; });
}

void onLibraryUnload(Call& call) {
  CUlibrary library = call.parameters<cuLibraryUnload_params>().library;
  if (library != nullptr) {
    unloadModules(
        [&](const Module& module) { return module.library == library || mayBeUnloadedWith(module, library); });
    const std::lock_guard guard(agent().lock);
    agent().libraries.erase(library);
  }
}

template <typename IsEnding>
void beforeContextsEnd(IsEnding isEnding) {
  for (Context* context : agent().liveContexts()) {
    if (isEnding(*context)) {
      takeFinalCheckpoint(*context);
      flushTimings(false);
    }
  }
}

void onContextDestroy(Call& call) {
  beforeContextsEnd([&](const Context& context) { return context.handle == call.parameters<CUcontext>(); });
}

void onPrimaryContextReset(Call& call) {
  beforeContextsEnd([&](const Context& context) { return context.device == call.parameters<CUdevice>(); });
}

} // namespace

void noteAddressTaken(std::uint64_t address) {
  Agent& self = agent();
  const std::lock_guard guard(self.lock);
  if (const RegionPtr region = self.memory.regionIn(address, 1); region && !region->exposed) {
    region->context->coverage.expose(*region);
    self.journal.writeOp({.kind = wire::OpKind::AddressTaken, .context = region->context->id, .subject = region->id});
  }
}

Handlers moduleHandlers() {
  return {{"cuModuleLoad", onModuleLoad<const char*>},
          {"cuModuleLoadData", onModuleLoad<const void*>},
          {"cuModuleLoadDataEx", onModuleLoad<const void*>},
          {"cuModuleLoadFatBinary", onModuleLoad<const void*>},
          {"cuLibraryLoadData", onLibraryLoad<const void*>},
          {"cuLibraryLoadFromFile", onLibraryLoad<const char*>},
          {"cuLibraryGetModule", onLibraryGetModule},
          {"cuKernelGetFunction", onKernelGetFunction},
          {"cuModuleGetGlobal_v2", onModuleGetGlobal},
          {"cuLibraryGetGlobal", onLibraryGetVariable<cuLibraryGetGlobal_params>},
          {"cuLibraryGetManaged", onLibraryGetVariable<cuLibraryGetManaged_params>},
          {"cuModuleGetFunction", onModuleGetFunction},
          {"cuLibraryGetKernel", onLibraryGetKernel},
          {"cuModuleUnload", onModuleUnload},
          {"cuLibraryUnload", onLibraryUnload},
          {"cuCtxDestroy_v2", onContextDestroy},
          {"cuDevicePrimaryCtxReset", onPrimaryContextReset},
          {"cuDevicePrimaryCtxReset_v2", onPrimaryContextReset}};
}

} // namespace symscope::agent
