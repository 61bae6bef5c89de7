#include "agent/calls/dispatch.h"

#include "agent/calls/failures.h"
#include "agent/calls/module_calls.h"
#include "agent/graph/node_ids.h"
#include "agent/state/retirement.h"

namespace symscope::agent {
namespace {

// Well above any CUPTI's count, since a newer one than the build's may be loaded.
constexpr CUpti_CallbackId kCallbackIds = 2048;

struct DriverRoute {
  Handler handler = nullptr;
  bool perThreadDefault = false;
  bool outlivesRecording = false;
};

// Never destroyed, like the agent: calls go on in exit handlers.
struct Routes {
  std::array<DriverRoute, kCallbackIds> driver;
  std::array<std::string, kCallbackIds> runtimeNames;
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

struct ThreadCalls {
  int driverDepth = 0;
  int runtimeDepth = 0;
  DriverFailure innerFailure;
  Call* driverCall = nullptr;
  // Raw storage keeps this trivially destructible, so that it outlives the thread's other locals.
  alignas(Call) std::array<std::byte, sizeof(Call)> storage;
};
thread_local ThreadCalls calls;

void finishDriverCall(Call& call, CUresult result) {
  if (call.work) {
    call.op = call.work->op();
    call.work->finish(call.hostWaits && result == CUDA_SUCCESS);
  }
  if (call.onExit) {
    call.onExit(result);
  }
  if (call.onSuccess && result == CUDA_SUCCESS) {
    call.onSuccess();
  }
  if (call.turn) {
    call.turn->end(*call.stream);
  }
  if (!isFailure(result) || !agent().recording) {
    return;
  }
  // The runtime tries things that may fail; only its own result counts.
  if (call.madeByRuntime) {
    calls.innerFailure = {call.data->functionName, result, call.op};
  } else {
    recordDriverFailure(call, result);
  }
}

void onDriverCall(CUpti_CallbackId id, const CUpti_CallbackData& data) {
  if (data.callbackSite == CUPTI_API_ENTER) {
    const DriverRoute& route = routes->driver.at(id);
    if (calls.driverDepth++ == 0 && (agent().recording || route.outlivesRecording)) {
      calls.driverCall = new (calls.storage.data())
          Call{.data = &data, .perThreadDefault = route.perThreadDefault, .madeByRuntime = calls.runtimeDepth != 0};
      if (route.handler != nullptr) {
        route.handler(*calls.driverCall);
      }
    }
  } else if (calls.driverDepth > 0 && --calls.driverDepth == 0 && calls.driverCall != nullptr) {
    const std::unique_ptr<Call, void (*)(Call*)> call(std::exchange(calls.driverCall, nullptr), std::destroy_at<Call>);
    call->data = &data;
    finishDriverCall(*call, *static_cast<const CUresult*>(data.functionReturnValue));
  }
}

void onRuntimeCall(CUpti_CallbackId id, const CUpti_CallbackData& data) {
  const std::string& name = routes->runtimeNames.at(id);
  if (data.callbackSite == CUPTI_API_ENTER) {
    if (calls.runtimeDepth++ == 0) {
      calls.innerFailure = {};
    }
    // The runtime resets without a driver call that CUPTI reports in every version.
    if (name == "cudaDeviceReset" && data.context != nullptr && agent().recording) {
      if (Context* context = contextFor(data.context)) {
        takeFinalCheckpoint(*context);
        flushTimings(false);
      }
    }
    return;
  }
  // The agent may have been loaded in the middle of this call.
  calls.runtimeDepth -= calls.runtimeDepth > 0 ? 1 : 0;
  if (calls.runtimeDepth != 0 || data.functionReturnValue == nullptr || !agent().recording) {
    return;
  }
  const int code = *static_cast<const int*>(data.functionReturnValue);
  if (isFailure(code)) {
    recordRuntimeFailure(data, name, code, calls.innerFailure);
  } else if (name == "cudaGetSymbolAddress") {
    noteAddressTaken(addressOf(*static_cast<const cudaGetSymbolAddress_v3020_params*>(data.functionParams)->devPtr));
  }
}

void onResource(CUpti_CallbackId id, const CUpti_ResourceData& data) {
  const auto* module = static_cast<const CUpti_ModuleResourceData*>(data.resourceDescriptor);
  if (id == CUPTI_CBID_RESOURCE_MODULE_LOADED && agent().recording) {
    noteCubinLoaded(data.context, module->moduleId,
                    {reinterpret_cast<const std::uint8_t*>(module->pCubin), module->cubinSize});
  } else if (id == CUPTI_CBID_RESOURCE_MODULE_UNLOAD_STARTING) {
    noteCubinUnloading(data.context, module->moduleId);
  } else if (id == CUPTI_CBID_RESOURCE_CONTEXT_DESTROY_STARTING) {
    endContext(data.context);
  } else if (id == CUPTI_CBID_RESOURCE_GRAPHNODE_CLONED) {
    const auto& graph = *static_cast<const CUpti_GraphData*>(data.resourceDescriptor);
    NodeIdWatch::noteClone(graph.originalNode, graph.node);
  }
}

void enableDriverCallbacks() {
  Handlers handlers = graphUpkeepHandlers();
  const Handlers upkeep = handlers;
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
    if (!isIgnored(name)) {
      cupti.enableCallback(1, cupti.subscriber, CUPTI_CB_DOMAIN_DRIVER_API, id);
    }
  }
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
    routes->runtimeNames.at(id) = name;
    if (name.starts_with("cuda") && !isIgnored(name)) {
      cupti.enableCallback(1, cupti.subscriber, CUPTI_CB_DOMAIN_RUNTIME_API, id);
    }
  }
}

} // namespace

void CUPTIAPI onCallback(void*, CUpti_CallbackDomain domain, CUpti_CallbackId id, const void* data) {
  // A lazy module's load arrives nested in the agent's own call, and must get in.
  if (InsideAgent::depth != 0 && domain != CUPTI_CB_DOMAIN_RESOURCE) {
    return;
  }
  if (theAgent == nullptr) {
    return;
  }
  const InsideAgent inside;
  try {
    if (domain == CUPTI_CB_DOMAIN_DRIVER_API) {
      onDriverCall(id, *static_cast<const CUpti_CallbackData*>(data));
    } else if (domain == CUPTI_CB_DOMAIN_RUNTIME_API) {
      onRuntimeCall(id, *static_cast<const CUpti_CallbackData*>(data));
    } else if (domain == CUPTI_CB_DOMAIN_RESOURCE) {
      onResource(id, *static_cast<const CUpti_ResourceData*>(data));
    }
  } catch (const std::exception& error) {
    agent().notify("agentFailed", std::string("Recording stopped, and the program runs on: ") + error.what());
    agent().recording = false;
  }
}

void enableCallbacks() {
  routes = new Routes;
  for (const CUpti_CallbackId id :
       {CUPTI_CBID_RESOURCE_MODULE_LOADED, CUPTI_CBID_RESOURCE_MODULE_UNLOAD_STARTING,
        CUPTI_CBID_RESOURCE_CONTEXT_DESTROY_STARTING, CUPTI_CBID_RESOURCE_GRAPHNODE_CLONED}) {
    cupti.enableCallback(1, cupti.subscriber, CUPTI_CB_DOMAIN_RESOURCE, id);
  }
  enableDriverCallbacks();
  enableRuntimeCallbacks();
}

} // namespace symscope::agent
