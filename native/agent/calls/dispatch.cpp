#include "agent/calls/dispatch.h"

#include "agent/calls/failures.h"
#include "agent/calls/module_calls.h"
#include "agent/calls/routes.h"
#include "agent/control/boundaries.h"
#include "agent/control/subscription.h"
#include "agent/graph/node_ids.h"
#include "agent/state/retirement.h"

namespace symscope::agent {
namespace {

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
  if (calls.subscription == subscription::number) {
    return;
  }
  if (calls.driverCall != nullptr) {
    std::destroy_at(calls.driverCall);
  }
  calls = {.subscription = subscription::number};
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
    ++subscription::threadsWaiting;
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
    --subscription::threadsWaiting;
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
  const DriverRoute& route = driverRoute(id);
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
SymbolCopy symbolCopyOf(RuntimeRoute::Kind kind, const void* parameters) {
  if (parameters != nullptr && kind == RuntimeRoute::Kind::ToSymbol) {
    const auto& given = *static_cast<const cudaMemcpyToSymbol_v3020_params*>(parameters);
    return {addressOf(given.symbol), given.offset, true};
  }
  if (parameters != nullptr && kind == RuntimeRoute::Kind::FromSymbol) {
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
  const auto& [name, kind] = runtimeRoute(id);
  if (data.callbackSite == CUPTI_API_ENTER) {
    if (calls.runtimeDepth++ == 0) {
      calls.innerFailure = {};
      symbolCopyInHand = symbolCopyOf(kind, data.functionParams);
      StandIns::givenToRuntime = symbolCopyInHand.isUpload ? symbolCopyInHand.standIn : 0;
      if (kind == RuntimeRoute::Kind::DeviceReset) {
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
  } else if (kind == RuntimeRoute::Kind::SymbolAddress && isRecording()) {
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
  if (isOutermostExit) {
    subscription::reachSafePoint();
  }
}

} // namespace symscope::agent
