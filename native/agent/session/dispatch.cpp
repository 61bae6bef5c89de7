#include "agent/session/dispatch.h"

#include "agent/base/threads.h"
#include "agent/graph/node_ids.h"
#include "agent/session/agents.h"
#include "agent/session/subscription.h"

namespace symscope::agent {
namespace {

struct ThreadCalls {
  std::uint32_t subscription = 0;
  int driverDepth = 0;
  int runtimeDepth = 0;
  // What the outermost runtime call has shown so far.
  DriverFailure innerFailure;
  SymbolCopy symbolCopy;
  Agent* resetting = nullptr;
  OpenEnding reset;
  // What the outermost driver call holds. While it is open at the gate, its agent is not destroyed.
  bool isOpen = false;
  bool isWaiting = false;
  bool hasTurn = false;
  bool resetIsOpen = false;
  Agent* owner = nullptr;
  std::uint64_t ownerSerial = 0;
  Call* driverCall = nullptr;
  // Raw storage keeps this trivially destructible, so that it outlives the thread's other locals.
  alignas(Call) std::array<std::byte, sizeof(Call)> storage{};
};
// Without constinit, every use would first ask whether it has been set up.
constinit thread_local ThreadCalls calls;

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
    const Agents::Visit visit;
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

void recordResult(Agent& owner, const Call& call, CUresult result) {
  if (!isFailure(result) || !owner.recording().isOn()) {
    return;
  }
  // The runtime tries things that may fail; only its own result counts.
  if (call.madeByRuntime) {
    calls.innerFailure = {call.data->functionName, result, call.op};
  } else {
    owner.failures().recordDriverCall(call, result);
  }
}

// Those that no longer record.
std::vector<Agent*> leavingAgents() {
  std::vector<Agent*> leaving = agents.former();
  if (Agent* current = agents.current(); current != nullptr && !current->recording().isOn()) {
    leaving.push_back(current);
  }
  return leaving;
}

// The agent that instrumented a graph looks after it, also once another has begun to record.
Agent* agentFor(const DriverRoute& route, const Call& call) {
  for (Agent* leaving : route.outlivesRecording ? leavingAgents() : std::vector<Agent*>()) {
    if (leaving->topics().find(call.parameters<CUgraphExec>())) {
      return leaving;
    }
  }
  return agents.recording();
}

void enterDriverCall(const DriverRoute& route, const CUpti_CallbackData& data) {
  // A reset that is open already must get to its end.
  if (calls.resetIsOpen) {
    processGate().enterWithoutWaiting();
  } else {
    calls.hasTurn = processGate().enter(route.isWork);
  }
  calls.isOpen = true;
  Call& call = *(calls.driverCall = new (calls.storage.data()) Call{.data = &data,
                                                                    .perThreadDefault = route.perThreadDefault,
                                                                    .madeByRuntime = calls.runtimeDepth != 0,
                                                                    .symbolCopy = calls.symbolCopy});
  for (Agent* leaving : route.handlerWhileLeaving ? leavingAgents() : std::vector<Agent*>()) {
    route.handlerWhileLeaving(leaving->topics(), call);
  }
  if ((calls.owner = agentFor(route, call)) != nullptr) {
    calls.ownerSerial = calls.owner->serial();
    calls.owner->beginCall(route, call);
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
    if (asksForVerdict != nullptr) {
      asksForVerdict->askForVerdict();
    }
    if (std::exchange(calls.hasTurn, false)) {
      processGate().endTurn();
    }
  }

  Agent* asksForVerdict = nullptr;
};

void exitDriverCall(const CUpti_CallbackData& data) {
  Agent* owner = std::exchange(calls.owner, nullptr);
  if (std::exchange(calls.isWaiting, false)) {
    --subscription::threadsWaiting;
    processGate().enterWithoutWaiting();
    calls.isOpen = true;
    const Agent* current = agents.recording();
    owner = current != nullptr && current->serial() == calls.ownerSerial ? owner : nullptr;
  }
  CallEnd end;
  if (owner != nullptr) {
    Call& call = *calls.driverCall;
    const CUresult result = *static_cast<const CUresult*>(data.functionReturnValue);
    call.data = &data;
    owner->finishCall(call, result);
    recordResult(*owner, call, result);
    end.asksForVerdict = calls.hasTurn && owner->finishesForVerdict(call) ? owner : nullptr;
  }
}

void onDriverCall(CUpti_CallbackId id, const CUpti_CallbackData& data) {
  const Agents::Visit visit;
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

void enterRuntimeCall(const RuntimeRoute& route, const CUpti_CallbackData& data) {
  calls.innerFailure = {};
  calls.symbolCopy = symbolCopyOf(route.kind, data.functionParams);
  if (route.kind == RuntimeRoute::Kind::DeviceReset) {
    const Agents::Visit visit;
    processGate().enter(false);
    calls.resetIsOpen = true;
    calls.resetting = agents.recording();
    calls.reset = calls.resetting != nullptr ? calls.resetting->beginReset(data.context) : OpenEnding{};
  }
}

void exitRuntimeCall(const RuntimeRoute& route, const CUpti_CallbackData& data) {
  const int code = data.functionReturnValue != nullptr ? *static_cast<const int*>(data.functionReturnValue) : 0;
  // Nearly all end here, and a visit would double their cost.
  if (!isFailure(code) && !calls.resetIsOpen && route.kind != RuntimeRoute::Kind::SymbolAddress) {
    return;
  }
  const Agents::Visit visit;
  if (Agent* resetting = std::exchange(calls.resetting, nullptr)) {
    resetting->finishReset(std::exchange(calls.reset, {}));
  }
  closeAtGate(calls.resetIsOpen);
  if (isFailure(code)) {
    if (const OpenAtGate open; Agent* agent = agents.recording()) {
      agent->failures().recordRuntimeCall(data, route.name, code, calls.innerFailure);
    }
  } else if (Agent* agent = route.kind == RuntimeRoute::Kind::SymbolAddress ? agents.recording() : nullptr) {
    const auto& given = *static_cast<const cudaGetSymbolAddress_v3020_params*>(data.functionParams);
    agent->topics().noteAddressTaken(addressOf(*given.devPtr));
  }
}

void onRuntimeCall(CUpti_CallbackId id, const CUpti_CallbackData& data) {
  if (data.callbackSite == CUPTI_API_ENTER) {
    if (calls.runtimeDepth++ == 0) {
      enterRuntimeCall(runtimeRoute(id), data);
    }
    return;
  }
  // The agent may have been loaded in the middle of this call.
  calls.runtimeDepth -= calls.runtimeDepth > 0 ? 1 : 0;
  calls.symbolCopy = {};
  if (calls.runtimeDepth == 0) {
    exitRuntimeCall(runtimeRoute(id), data);
  }
}

void onResource(CUpti_CallbackId id, const CUpti_ResourceData& data) {
  const Agents::Visit visit;
  if (id == CUPTI_CBID_RESOURCE_GRAPHNODE_CLONED) {
    const auto& graph = *static_cast<const CUpti_GraphData*>(data.resourceDescriptor);
    NodeIdWatch::noteClone(graph.originalNode, graph.node);
    return;
  }
  const auto* module = static_cast<const CUpti_ModuleResourceData*>(data.resourceDescriptor);
  Agent* current = agents.current();
  std::vector<Agent*> all = agents.former();
  if (current != nullptr) {
    all.push_back(current);
  }
  for (Agent* agent : all) {
    if (id == CUPTI_CBID_RESOURCE_MODULE_LOADED && agent == current) {
      agent->noteCubinLoaded(data.context, module->moduleId,
                             {reinterpret_cast<const std::uint8_t*>(module->pCubin), module->cubinSize});
    } else if (id == CUPTI_CBID_RESOURCE_MODULE_UNLOAD_STARTING) {
      agent->noteCubinUnloading(data.context, module->moduleId);
    } else if (id == CUPTI_CBID_RESOURCE_CONTEXT_DESTROY_STARTING) {
      agent->noteContextEnding(data.context);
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
  try {
    if (domain == CUPTI_CB_DOMAIN_RESOURCE) {
      onResource(id, *static_cast<const CUpti_ResourceData*>(data));
      return;
    }
    const auto& call = *static_cast<const CUpti_CallbackData*>(data);
    forgetEarlierSubscription();
    domain == CUPTI_CB_DOMAIN_DRIVER_API ? onDriverCall(id, call) : onRuntimeCall(id, call);
    if (call.callbackSite == CUPTI_API_EXIT && calls.driverDepth == 0 && calls.runtimeDepth == 0) {
      subscription::reachSafePoint();
    }
  } catch (const std::exception& error) {
    if (const Agents::Visit visit; Agent* agent = agents.current()) {
      agent->recording().fail(error);
    }
  }
}

} // namespace symscope::agent
