#include "agent/state/context.h"

#include <unistd.h>

#include "agent/agent.h"
#include "agent/control/drain.h"
#include "agent/host/clock.h"

namespace symscope::agent {
namespace {

Json describeContext(const Context& context) {
  const auto attribute = [&](CUdevice_attribute which) {
    int value = 0;
    driver.deviceGetAttribute(&value, which, context.device);
    return value;
  };
  std::array<char, 256> name{};
  driver.deviceGetName(name.data(), name.size() - 1, context.device);
  return Json::entity("context")
      .set("id", context.id)
      .set("process", agent().process)
      .set("device", context.device)
      .set("deviceName", name.data())
      .set("sm", attribute(CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR) * 10 +
                     attribute(CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR))
      .set("smCount", attribute(CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT))
      .set("maxThreadsPerSm", attribute(CU_DEVICE_ATTRIBUTE_MAX_THREADS_PER_MULTIPROCESSOR))
      .set("maxBlocksPerSm", attribute(CU_DEVICE_ATTRIBUTE_MAX_BLOCKS_PER_MULTIPROCESSOR))
      .set("registersPerSm", attribute(CU_DEVICE_ATTRIBUTE_MAX_REGISTERS_PER_MULTIPROCESSOR))
      .set("sharedBytesPerSm", attribute(CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_MULTIPROCESSOR))
      .set("reservedSharedBytesPerBlock", attribute(CU_DEVICE_ATTRIBUTE_RESERVED_SHARED_MEMORY_PER_BLOCK))
      .set("pageableAccess", attribute(CU_DEVICE_ATTRIBUTE_PAGEABLE_MEMORY_ACCESS) != 0);
}

// The caller holds the agent's lock.
Stream announceStream(Context& context, CUstream handle, const char* kind, std::uint64_t number) {
  Journal& journal = agent().journal;
  const Stream stream{journal.newId(), handle, &context};
  journal.writeEntity(
      Json::entity("stream").set("id", stream.id).set("context", context.id).set("kind", kind).set("number", number));
  return stream;
}

std::uint64_t numberOfStream(CUstream handle) {
  unsigned long long number = 0;
  driver.streamGetId(handle, &number);
  return number;
}

void releaseEndedContexts() {
  std::vector<Context*> ended;
  {
    const std::lock_guard guard(agent().lock);
    ended.swap(agent().endedContexts);
  }
  for (Context* context : ended) {
    if (context->snapshotter) {
      context->snapshotter->releaseEverything(false);
    }
  }
}

// This happens before the context's first kernel: later, loading could wait on one that spins.
void startSnapshots(Context& context) {
  Agent& self = agent();
  try {
    context.snapshotter = std::make_unique<Snapshotter>(context.device, self.settings().ringWaitMs);
    wire::sendMessage(self.connection.socket.get(), wire::MessageType::DeviceRing, context.id, {},
                      context.snapshotter->ringFd());
  } catch (const std::exception& error) {
    self.notify("noSnapshots", std::string(error.what()) + ", so this context has timings but no values.");
  }
}

Context* findContext(CUcontext handle) {
  const std::lock_guard guard(agent().lock);
  const auto found = agent().contexts.find(handle);
  return found != agent().contexts.end() ? found->second : nullptr;
}

std::optional<Stream> threadStream(Context& context) {
  static thread_local const int thread = gettid();
  {
    const std::lock_guard guard(agent().lock);
    if (const auto found = context.threadStreams.find(thread); found != context.threadStreams.end()) {
      return found->second;
    }
  }
  const std::uint64_t number = numberOfStream(CU_STREAM_PER_THREAD);
  const std::lock_guard guard(agent().lock);
  return context.threadStreams[thread] = announceStream(context, CU_STREAM_PER_THREAD, "perThread", number);
}

std::optional<Stream> createdStream(CUstream handle) {
  Agent& self = agent();
  {
    const std::lock_guard guard(self.lock);
    if (const auto found = self.streams.find(handle); found != self.streams.end()) {
      return found->second;
    }
  }
  CUcontext owner = nullptr;
  unsigned flags = 0;
  if (driver.streamGetCtx(handle, &owner) != CUDA_SUCCESS || driver.streamGetFlags(handle, &flags) != CUDA_SUCCESS) {
    return std::nullopt;
  }
  Context* context = contextFor(owner);
  if (context == nullptr) {
    return std::nullopt;
  }
  const std::uint64_t number = numberOfStream(handle);
  const std::lock_guard guard(self.lock);
  const auto [entry, isNew] = self.streams.try_emplace(handle);
  if (isNew) {
    const bool blocking = (flags & CU_STREAM_NON_BLOCKING) == 0;
    entry->second = announceStream(*context, handle, blocking ? "blocking" : "nonBlocking", number);
  }
  return entry->second;
}

} // namespace

Context* contextFor(CUcontext handle) {
  if (handle == nullptr) {
    return nullptr;
  }
  if (Context* known = findContext(handle)) {
    return known;
  }
  Agent& self = agent();
  const SetupGuard setup;
  if (Context* known = findContext(handle); known != nullptr || !setup) {
    return known;
  }
  if (!self.recording || (self.attached && !self.settings().timingsOnly && !awaitEarlierWork(handle))) {
    return nullptr;
  }
  const ContextScope scope(handle);
  const RelaxedCapture relaxed;
  auto context = std::make_unique<Context>(handle, self.journal);
  if (driver.ctxGetDevice(&context->device) != CUDA_SUCCESS) {
    return nullptr;
  }
  releaseEndedContexts();
  const Json entity = describeContext(*context);
  const std::uint64_t legacyNumber = numberOfStream(CU_STREAM_LEGACY);
  {
    const std::lock_guard guard(self.lock);
    self.journal.writeEntity(entity);
    context->legacyStream = announceStream(*context, CU_STREAM_LEGACY, "legacy", legacyNumber);
  }
  if (!self.settings().timingsOnly) {
    startSnapshots(*context);
  }
  const std::lock_guard guard(self.lock);
  return self.contexts[handle] = self.allContexts.emplace_back(std::move(context)).get();
}

void endContext(CUcontext handle) {
  Agent& self = agent();
  const std::lock_guard guard(self.lock);
  self.unboundCubins.erase(handle);
  const auto found = self.contexts.find(handle);
  if (found == self.contexts.end()) {
    return;
  }
  Context* context = found->second;
  self.contexts.erase(found);
  self.endedContexts.push_back(context);
  std::erase_if(self.streams, [&](const auto& entry) { return entry.second.context == context; });
  std::erase_if(self.graphs, [&](const auto& entry) { return entry.second->context == context; });
  self.memory.forgetContext(*context);
  context->kernels.clear();
  context->modules.clear();
  self.journal.writeOp({.kind = wire::OpKind::ContextEnd, .context = context->id});
}

std::optional<Stream> streamFor(CUcontext current, CUstream handle) {
  if (handle != CU_STREAM_LEGACY && handle != CU_STREAM_PER_THREAD) {
    return createdStream(handle);
  }
  Context* context = contextFor(current);
  if (context == nullptr) {
    return std::nullopt;
  }
  return handle == CU_STREAM_LEGACY ? context->legacyStream : threadStream(*context);
}

bool isCapturing(CUstream handle) {
  // A capture may have begun before an attach.
  if (agent().openCaptures == 0 && !agent().attached) {
    return false;
  }
  // An error means that the legacy stream would join a capture, which fails the program's call too.
  CUstreamCaptureStatus status = CU_STREAM_CAPTURE_STATUS_NONE;
  return driver.streamIsCapturing(handle, &status) != CUDA_SUCCESS || status != CU_STREAM_CAPTURE_STATUS_NONE;
}

bool waitForContext(const Context& context, std::chrono::milliseconds limit) {
  if (agent().attached) {
    const ContextScope scope(context.handle);
    return !isCapturing(CU_STREAM_LEGACY) && drainSparingCaptures(context.handle, limit) == Drain::Done;
  }
  if (agent().openCaptures != 0) {
    return false;
  }
  const ContextScope scope(context.handle);
  if (driver.ctxRecordEvent == nullptr) {
    return driver.ctxSynchronize() == CUDA_SUCCESS;
  }
  CUevent event = nullptr;
  if (driver.eventCreate(&event, CU_EVENT_DISABLE_TIMING) != CUDA_SUCCESS) {
    return false;
  }
  CUresult state = driver.ctxRecordEvent(context.handle, event);
  if (state == CUDA_SUCCESS) {
    waitUntil(limit, [&] { return (state = driver.eventQuery(event)) != CUDA_ERROR_NOT_READY; });
  }
  driver.eventDestroy(event);
  return state == CUDA_SUCCESS;
}

bool waitForStream(CUstream handle, std::chrono::milliseconds limit) {
  const RelaxedCapture relaxed;
  return waitUntil(limit, [&] { return driver.streamQuery(handle) != CUDA_ERROR_NOT_READY; });
}

} // namespace symscope::agent
