#include "agent/calls/dispatch.h"

#include "agent/calls/failures.h"
#include "agent/calls/module_calls.h"
#include "agent/control/boundaries.h"
#include "agent/graph/node_ids.h"
#include "agent/host/clock.h"
#include "agent/state/retirement.h"

namespace symscope::agent {
namespace {

// Well above any CUPTI's count, since a newer one than the build's may be loaded.
constexpr CUpti_CallbackId kCallbackIds = 2048;

struct DriverRoute {
  Handler handler = nullptr;
  bool perThreadDefault = false;
  bool outlivesRecording = false;
  bool isWork = false;
  // It may last for hours, so neither a pause nor a detach waits for it.
  bool onlyWaits = false;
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

// Rises with each subscription. Calls that were under way when the last one ended never reported their exit.
std::atomic<std::uint32_t> subscription = 0;
std::atomic<int> threadsWaiting = 0;
std::atomic<bool> releaseWanted = false;

std::mutex& releaseLock() {
  static auto* lock = new std::mutex;
  return *lock;
}

// False if another thread is at it.
bool releaseIfWanted() {
  const std::unique_lock lock(releaseLock(), std::try_to_lock);
  if (lock && releaseWanted) {
    cupti.unsubscribe(std::exchange(cupti.subscriber, nullptr));
    cupti.finalize();
    releaseWanted = false;
  }
  return lock.owns_lock();
}

struct ThreadCalls {
  std::uint32_t subscription = 0;
  int driverDepth = 0;
  int runtimeDepth = 0;
  DriverFailure innerFailure;
  // What the outermost driver call holds. While it is open at the gate, its agent is not destroyed.
  bool isOpen = false;
  bool isWaiting = false;
  bool hasTurn = false;
  bool resetIsOpen = false;
  Agent* owner = nullptr;
  std::uint64_t ownerSerial = 0;
  Call* driverCall = nullptr;
  // Raw storage keeps this trivially destructible, so that it outlives the thread's other locals.
  alignas(Call) std::array<std::byte, sizeof(Call)> storage;
};
thread_local ThreadCalls calls;

void closeAtGate(bool& isOpen) {
  if (std::exchange(isOpen, false)) {
    processGate().leave();
  }
}

void forgetEarlierSubscription() {
  if (calls.subscription == subscription) {
    return;
  }
  if (calls.driverCall != nullptr) {
    std::destroy_at(calls.driverCall);
  }
  calls = {.subscription = subscription};
}

// While one lives, a detach frees nothing.
struct OpenAtGate {
  OpenAtGate() { processGate().enterWithoutWaiting(); }
  OpenAtGate(const OpenAtGate&) = delete;
  OpenAtGate& operator=(const OpenAtGate&) = delete;
  ~OpenAtGate() { processGate().leave(); }
};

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

// The agent that instrumented a graph looks after it, also once another has begun to record.
Agent* agentFor(const DriverRoute& route, const CUpti_CallbackData& data) {
  const auto ownsGraph = [&](Agent& candidate) {
    const std::lock_guard guard(candidate.lock);
    return candidate.graphs.contains(*static_cast<const CUgraphExec*>(data.functionParams));
  };
  for (Agent* former : route.outlivesRecording ? formerAgents.all() : std::vector<Agent*>()) {
    if (ownsGraph(*former)) {
      return former;
    }
  }
  Agent* current = AgentScope::current;
  return current != nullptr && (current->recording || (route.outlivesRecording && ownsGraph(*current))) ? current
                                                                                                        : nullptr;
}

void enterDriverCall(const DriverRoute& route, const CUpti_CallbackData& data) {
  // A reset that is open already must get to its end.
  if (calls.resetIsOpen) {
    processGate().enterWithoutWaiting();
  } else {
    calls.hasTurn = processGate().enter(route.isWork);
  }
  calls.isOpen = true;
  // The agent may have come or gone while the gate was shut.
  const AgentScope afterGate(theAgent);
  if (Agent* owner = agentFor(route, data)) {
    const AgentScope scope(owner);
    calls.owner = owner;
    calls.ownerSerial = owner->serial;
    calls.driverCall = new (calls.storage.data())
        Call{.data = &data, .perThreadDefault = route.perThreadDefault, .madeByRuntime = calls.runtimeDepth != 0};
    if (route.handler != nullptr) {
      route.handler(*calls.driverCall);
    }
  }
  if (route.onlyWaits) {
    closeAtGate(calls.isOpen);
    calls.isWaiting = true;
    ++threadsWaiting;
  }
}

// Gives back what the call holds, also if finishing it throws.
struct CallEnd {
  CallEnd() = default;
  CallEnd(const CallEnd&) = delete;
  CallEnd& operator=(const CallEnd&) = delete;
  ~CallEnd() {
    if (calls.driverCall != nullptr) {
      std::destroy_at(std::exchange(calls.driverCall, nullptr));
    }
    closeAtGate(calls.isOpen);
    if (needsVerdict) {
      askForVerdict();
    }
    if (std::exchange(calls.hasTurn, false)) {
      processGate().endTurn();
    }
  }

  bool needsVerdict = false;
};

void exitDriverCall(const CUpti_CallbackData& data) {
  Agent* owner = calls.driverCall != nullptr ? calls.owner : nullptr;
  if (std::exchange(calls.isWaiting, false)) {
    --threadsWaiting;
    processGate().enterWithoutWaiting();
    calls.isOpen = true;
    const Agent* current = AgentScope::current;
    owner = current != nullptr && current->serial == calls.ownerSerial && current->recording ? owner : nullptr;
  }
  const AgentScope scope(owner);
  CallEnd end;
  if (owner != nullptr) {
    calls.driverCall->data = &data;
    finishDriverCall(*calls.driverCall, *static_cast<const CUresult*>(data.functionReturnValue));
    end.needsVerdict = calls.hasTurn && finishesForVerdict(*calls.driverCall);
  }
}

void onDriverCall(CUpti_CallbackId id, const CUpti_CallbackData& data) {
  const DriverRoute& route = routes->driver.at(id);
  if (data.callbackSite == CUPTI_API_ENTER) {
    if (calls.driverDepth++ == 0) {
      enterDriverCall(route, data);
    }
  } else if (calls.driverDepth > 0 && --calls.driverDepth == 0) {
    exitDriverCall(data);
    // Host code that ran on could end the program before the pause is seen.
    if (route.isWork && processGate().engaged()) {
      processGate().waitWhileStopped();
    }
  }
}

bool isRecording() { return AgentScope::current != nullptr && agent().recording; }

// Each Async form starts with the parameters of its plain one.
SymbolCopy symbolCopyOf(const std::string& name, const void* parameters) {
  if (parameters != nullptr && name.starts_with("cudaMemcpyToSymbol")) {
    const auto& given = *static_cast<const cudaMemcpyToSymbol_v3020_params*>(parameters);
    return {addressOf(given.symbol), given.offset, true};
  }
  if (parameters != nullptr && name.starts_with("cudaMemcpyFromSymbol")) {
    const auto& given = *static_cast<const cudaMemcpyFromSymbol_v3020_params*>(parameters);
    return {addressOf(given.symbol), given.offset, false};
  }
  return {};
}

// The runtime resets without a driver call that CUPTI reports in every version.
void enterDeviceReset(CUcontext handle) {
  processGate().enter(false);
  calls.resetIsOpen = true;
  if (Context* context = isRecording() ? contextFor(handle) : nullptr) {
    takeFinalCheckpoint(*context);
    flushTimings(false);
  }
}

void onRuntimeCall(CUpti_CallbackId id, const CUpti_CallbackData& data) {
  const std::string& name = routes->runtimeNames.at(id);
  if (data.callbackSite == CUPTI_API_ENTER) {
    if (calls.runtimeDepth++ == 0) {
      calls.innerFailure = {};
      symbolCopyInHand = symbolCopyOf(name, data.functionParams);
      StandIns::givenToRuntime = symbolCopyInHand.isUpload ? symbolCopyInHand.standIn : 0;
      if (name == "cudaDeviceReset") {
        enterDeviceReset(data.context);
      }
    }
    return;
  }
  // The agent may have been loaded in the middle of this call.
  calls.runtimeDepth -= calls.runtimeDepth > 0 ? 1 : 0;
  StandIns::givenToRuntime = 0;
  symbolCopyInHand = {};
  if (calls.runtimeDepth != 0) {
    return;
  }
  closeAtGate(calls.resetIsOpen);
  const int code = data.functionReturnValue != nullptr ? *static_cast<const int*>(data.functionReturnValue) : 0;
  if (isFailure(code)) {
    if (const OpenAtGate open; isRecording()) {
      recordRuntimeFailure(data, name, code, calls.innerFailure);
    }
  } else if (name == "cudaGetSymbolAddress" && isRecording()) {
    noteAddressTaken(addressOf(*static_cast<const cudaGetSymbolAddress_v3020_params*>(data.functionParams)->devPtr));
  }
}

void onResource(CUpti_CallbackId id, const CUpti_ResourceData& data) {
  const auto* module = static_cast<const CUpti_ModuleResourceData*>(data.resourceDescriptor);
  if (id == CUPTI_CBID_RESOURCE_MODULE_LOADED && &agent() == theAgent) {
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

void onResourceOfEach(CUpti_CallbackId id, const CUpti_ResourceData& data) {
  if (AgentScope::current != nullptr) {
    onResource(id, data);
  }
  for (Agent* former : id != CUPTI_CBID_RESOURCE_GRAPHNODE_CLONED ? formerAgents.all() : std::vector<Agent*>()) {
    const AgentScope scope(former);
    onResource(id, data);
  }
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
  const InsideAgent inside;
  bool isOutermostExit = false;
  {
    const Visit visit;
    try {
      if (domain == CUPTI_CB_DOMAIN_RESOURCE) {
        onResourceOfEach(id, *static_cast<const CUpti_ResourceData*>(data));
        return;
      }
      const auto& call = *static_cast<const CUpti_CallbackData*>(data);
      forgetEarlierSubscription();
      domain == CUPTI_CB_DOMAIN_DRIVER_API ? onDriverCall(id, call) : onRuntimeCall(id, call);
      isOutermostExit = call.callbackSite == CUPTI_API_EXIT && calls.driverDepth == 0 && calls.runtimeDepth == 0;
    } catch (const std::exception& error) {
      if (visit) {
        agent().notify("agentFailed", std::string("Recording stopped, and the program runs on: ") + error.what());
        agent().recording = false;
      }
    }
  }
  if (isOutermostExit && releaseWanted) {
    releaseIfWanted();
  }
}

void releaseCupti() {
  using namespace std::chrono_literals;
  flushTimings(true);
  if (const char* how = std::getenv("SYMSCOPE_RELEASE")) { // EXPERIMENT
    cupti.unsubscribe(std::exchange(cupti.subscriber, nullptr));
    std::this_thread::sleep_for(20ms);
    if (*how == 'q') {
      cupti.finalize();
    }
    return;
  }
  releaseWanted = true;
  // The exit of a call is the place that NVIDIA recommends, but an idle program makes none.
  if (!waitUntil(100ms, [] { return !releaseWanted; })) {
    waitUntil(2s, [] { return !releaseWanted || (threadsWaiting == 0 && releaseIfWanted()); });
  }
}

bool keepCupti() {
  const std::lock_guard lock(releaseLock());
  releaseWanted = false;
  if (cupti.subscriber != nullptr) {
    return true;
  }
  waitUntil(std::chrono::seconds(1), [] { return Visit::count == 0; });
  ++subscription;
  threadsWaiting = 0;
  processGate().forgetOpenCalls();
  return false;
}

void enableCallbacks() {
  // They are on already while a former agent keeps the subscription.
  static std::optional<std::uint32_t> enabledFor;
  if (std::exchange(enabledFor, subscription.load()) == subscription.load()) {
    return;
  }
  routes = routes != nullptr ? routes : new Routes;
  for (const CUpti_CallbackId id :
       {CUPTI_CBID_RESOURCE_MODULE_LOADED, CUPTI_CBID_RESOURCE_MODULE_UNLOAD_STARTING,
        CUPTI_CBID_RESOURCE_CONTEXT_DESTROY_STARTING, CUPTI_CBID_RESOURCE_GRAPHNODE_CLONED}) {
    cupti.enableCallback(1, cupti.subscriber, CUPTI_CB_DOMAIN_RESOURCE, id);
  }
  enableDriverCallbacks();
  enableRuntimeCallbacks();
}

} // namespace symscope::agent
