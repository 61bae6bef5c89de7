#include "agent/calls/routes.h"

namespace symscope::agent {
namespace {

// Well above any CUPTI's count, since a newer one than the build's may be loaded.
constexpr CUpti_CallbackId kCallbackIds = 2048;

// Never destroyed, like the agent: calls go on in exit handlers.
struct Routes {
  std::array<DriverRoute, kCallbackIds> driver;
  std::array<RuntimeRoute, kCallbackIds> runtime;
};
Routes* routes = nullptr;

// Frameworks make these calls all the time, and they say nothing; or they return no error code.
constexpr std::array kIgnoredCalls{"cudaGetLastError",
                                   "cudaPeekAtLastError",
                                   "cudaGetErrorString",
                                   "cudaGetErrorName",
                                   "cudaCreateChannelDesc",
                                   "cudaGetDevice",
                                   "cudaStreamIsCapturing",
                                   "cudaStreamGetCaptureInfo",
                                   "cudaGetDriverEntryPoint",
                                   "cudaGetDriverEntryPointByVersion",
                                   "cudaThreadExchangeStreamCaptureMode",
                                   "cuGetProcAddress",
                                   "cuGetProcAddress_v2",
                                   "cuGetErrorName",
                                   "cuGetErrorString",
                                   "cuGetExportTable",
                                   "cuCtxGetCurrent",
                                   "cuCtxGetDevice",
                                   "cuCtxGetDevice_v2",
                                   "cuCtxPushCurrent_v2",
                                   "cuCtxPopCurrent_v2",
                                   "cuDevicePrimaryCtxGetState",
                                   "cuDeviceGetAttribute",
                                   "cuStreamIsCapturing",
                                   "cuStreamGetCaptureInfo_v2",
                                   "cuStreamGetCaptureInfo_v3",
                                   "cuThreadExchangeStreamCaptureMode",
                                   "cuPointerGetAttribute",
                                   "cuPointerGetAttributes",
                                   "cuKernelGetName",
                                   "cuKernelGetAttribute",
                                   "cuFuncGetAttribute",
                                   "cuFuncGetParamInfo",
                                   "cuKernelGetParamInfo"};

bool isIgnored(std::string_view name) { return std::ranges::find(kIgnoredCalls, name) != kIgnoredCalls.end(); }

bool removePart(std::string& name, std::string_view part) {
  const std::size_t at = name.find(part);
  if (at != std::string::npos) {
    name.erase(at, part.size());
  }
  return at != std::string::npos;
}

void enableDriverCallbacks() {
  Handlers handlers = graphUpkeepHandlers();
  const Handlers upkeep = handlers;
  Handlers work = launchHandlers();
  work.merge(transferHandlers());
  for (Handlers more :
       {launchHandlers(), transferHandlers(), memoryHandlers(), orderHandlers(), moduleHandlers(), graphHandlers()}) {
    handlers.merge(more);
  }
  for (CUpti_CallbackId id = 1; id < kCallbackIds; ++id) {
    const char* fullName = nullptr;
    if (cupti.getCallbackName(CUPTI_CB_DOMAIN_DRIVER_API, id, &fullName) != CUPTI_SUCCESS || fullName == nullptr) {
      continue;
    }
    std::string name = fullName;
    DriverRoute& route = routes->driver.at(id);
    route.perThreadDefault = removePart(name, "_ptsz") || removePart(name, "_ptds");
    route.handler = handlers.contains(name) ? handlers.at(name) : nullptr;
    route.outlivesRecording = upkeep.contains(name);
    route.isWork = work.contains(name) || name == "cuGraphLaunch";
    route.onlyWaits = name.find("Synchronize") != std::string::npos;
    if (!isIgnored(name)) {
      cupti.enableCallback(1, cupti.subscriber, CUPTI_CB_DOMAIN_DRIVER_API, id);
    }
  }
}

RuntimeRoute::Kind kindOfRuntimeCall(std::string_view name) {
  using Kind = RuntimeRoute::Kind;
  if (name.starts_with("cudaMemcpyToSymbol")) {
    return Kind::ToSymbol;
  }
  if (name.starts_with("cudaMemcpyFromSymbol")) {
    return Kind::FromSymbol;
  }
  if (name == "cudaGetSymbolAddress") {
    return Kind::SymbolAddress;
  }
  return name == "cudaDeviceReset" ? Kind::DeviceReset : Kind::Other;
}

void enableRuntimeCallbacks() {
  for (CUpti_CallbackId id = 1; id < kCallbackIds; ++id) {
    const char* fullName = nullptr;
    if (cupti.getCallbackName(CUPTI_CB_DOMAIN_RUNTIME_API, id, &fullName) != CUPTI_SUCCESS || fullName == nullptr) {
      continue;
    }
    // What `<<<...>>>` compiles to since CUDA 13; the other such names are internal.
    std::string_view name = fullName;
    if (name.starts_with("__cudaLaunchKernel")) {
      name.remove_prefix(2);
    }
    name = name.substr(0, name.find('_'));
    routes->runtime.at(id) = {std::string(name), kindOfRuntimeCall(name)};
    if (name.starts_with("cuda") && !isIgnored(name)) {
      cupti.enableCallback(1, cupti.subscriber, CUPTI_CB_DOMAIN_RUNTIME_API, id);
    }
  }
}

} // namespace

void enableRoutes() {
  routes = routes != nullptr ? routes : new Routes;
  for (const CUpti_CallbackId id :
       {CUPTI_CBID_RESOURCE_MODULE_LOADED, CUPTI_CBID_RESOURCE_MODULE_UNLOAD_STARTING,
        CUPTI_CBID_RESOURCE_CONTEXT_DESTROY_STARTING, CUPTI_CBID_RESOURCE_GRAPHNODE_CLONED}) {
    cupti.enableCallback(1, cupti.subscriber, CUPTI_CB_DOMAIN_RESOURCE, id);
  }
  enableDriverCallbacks();
  enableRuntimeCallbacks();
}

const DriverRoute& driverRoute(CUpti_CallbackId id) { return routes->driver.at(id); }

const RuntimeRoute& runtimeRoute(CUpti_CallbackId id) { return routes->runtime.at(id); }

} // namespace symscope::agent
