#include "agent/calls/failures.h"

#include "agent/host/host_memory.h"

namespace symscope::agent {
namespace {

constexpr std::size_t kPeekedSymbolBytes = 64;
// Past this many different failures, new ones are told apart by call and code alone.
constexpr std::size_t kMaxDetailedFailures = 10000;

const char* runtimeErrorName(int code) {
  // The program's runtime may be static, so its cudaGetErrorName is out of reach.
  switch (code) {
#include "runtime_error_names.inc"
  default:
    return "unknown error";
  }
}

void describeSymbol(Json& arguments, const void* symbol) {
  // What lies there tells a name passed as a string from the address of a temporary.
  arguments.set("symbol", Address{addressOf(symbol)});
  arguments.set("symbolBytes", hexOfBytes(peekBytes(addressOf(symbol), kPeekedSymbolBytes)));
}

// Each Async form starts with the parameters of its plain one.
Json runtimeArguments(const CUpti_CallbackData& data, std::string_view name) {
  Json arguments = Json::object();
  const void* given = data.functionParams;
  if (given == nullptr) {
    return arguments;
  }
  if (name.ends_with("Async")) {
    name.remove_suffix(5);
  }
  if (name == "cudaMemcpyToSymbol") {
    const auto& copy = *static_cast<const cudaMemcpyToSymbol_v3020_params*>(given);
    describeSymbol(arguments, copy.symbol);
    arguments.set("source", Address{addressOf(copy.src)}).set("sizeBytes", copy.count);
    arguments.set("offsetBytes", copy.offset).set("direction", static_cast<int>(copy.kind));
  } else if (name == "cudaMemcpyFromSymbol") {
    const auto& copy = *static_cast<const cudaMemcpyFromSymbol_v3020_params*>(given);
    describeSymbol(arguments, copy.symbol);
    arguments.set("destination", Address{addressOf(copy.dst)}).set("sizeBytes", copy.count);
    arguments.set("offsetBytes", copy.offset).set("direction", static_cast<int>(copy.kind));
  } else if (name == "cudaGetSymbolAddress") {
    describeSymbol(arguments, static_cast<const cudaGetSymbolAddress_v3020_params*>(given)->symbol);
  } else if (name == "cudaGetSymbolSize") {
    describeSymbol(arguments, static_cast<const cudaGetSymbolSize_v3020_params*>(given)->symbol);
  } else if (name == "cudaMemcpy") {
    const auto& copy = *static_cast<const cudaMemcpy_v3020_params*>(given);
    arguments.set("destination", Address{addressOf(copy.dst)}).set("source", Address{addressOf(copy.src)});
    arguments.set("sizeBytes", copy.count).set("direction", static_cast<int>(copy.kind));
  } else if (name == "cudaMemset") {
    const auto& fill = *static_cast<const cudaMemset_v3020_params*>(given);
    arguments.set("destination", Address{addressOf(fill.devPtr)}).set("sizeBytes", fill.count);
  } else if (name == "cudaMalloc") {
    arguments.set("sizeBytes", static_cast<const cudaMalloc_v3020_params*>(given)->size);
  } else if (name == "cudaLaunchKernel" || name == "cudaLaunchCooperativeKernel") {
    arguments.set("function", Address{addressOf(*static_cast<const void* const*>(given))});
    if (data.symbolName != nullptr) {
      arguments.set("name", data.symbolName);
    }
  }
  return arguments;
}

void recordFailure(CUcontext handle, Json entity, const Json& arguments, std::uint64_t failedOp) {
  Agent& self = agent();
  const std::uint32_t site = self.host.currentSite();
  self.host.describeMemory(false);
  // The GPU is worth knowing even when no work ever reached it: it may be the wrong one for the binary.
  const Context* context = contextFor(handle);
  const std::lock_guard guard(self.lock);
  entity.set("arguments", self.failures.size() < kMaxDetailedFailures ? arguments : Json::object());
  std::uint32_t& id = self.failures[entity.text()];
  if (id == 0) {
    id = self.journal.newId();
    self.journal.writeEntity(entity.set("id", id));
  }
  self.journal.writeOp({.relatedOp = failedOp,
                        .kind = wire::OpKind::Failure,
                        .context = context != nullptr ? context->id : 0,
                        .subject = id,
                        .site = site});
}

Json describeFailure(std::string_view call, const char* api, int code, const char* codeName) {
  return Json::entity("failure").set("call", call).set("api", api).set("code", code).set("codeName", codeName);
}

} // namespace

void recordDriverFailure(const Call& call, CUresult code) {
  Json arguments = Json::object();
  if (call.describeArguments) {
    call.describeArguments(arguments);
  }
  recordFailure(call.data->context, describeFailure(call.data->functionName, "driver", code, driverErrorName(code)),
                arguments, call.op);
}

void recordRuntimeFailure(const CUpti_CallbackData& data, std::string_view name, int code, const DriverFailure& inner) {
  Json entity = describeFailure(name, "runtime", code, runtimeErrorName(code));
  if (inner.call != nullptr) {
    entity.set("inner", Json::object().set("call", inner.call).set("code", static_cast<int>(inner.code)));
  }
  CUcontext current = nullptr;
  driver.ctxGetCurrent(&current);
  recordFailure(current, std::move(entity), runtimeArguments(data, name), inner.op);
}

} // namespace symscope::agent
