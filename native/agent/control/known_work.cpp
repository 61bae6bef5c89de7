#include "agent/control/known_work.h"

#include "agent/agent.h"
#include "agent/host/clock.h"

namespace symscope::agent {
namespace {

std::vector<CUstream> createdStreams(const Context& context) {
  std::vector<CUstream> handles;
  const std::lock_guard guard(agent().lock);
  for (const auto& [handle, stream] : agent().streams) {
    if (stream.context == &context) {
      handles.push_back(handle);
    }
  }
  return handles;
}

} // namespace

void KnownWork::mark(const Context& context) {
  const ContextScope scope(context.handle);
  const RelaxedCapture relaxed;
  forget();
  awaitsLegacyStream_ = true;
  for (CUstream stream : createdStreams(context)) {
    CUevent event = nullptr;
    if (!isCapturing(stream) && driver.streamQuery(stream) == CUDA_ERROR_NOT_READY &&
        driver.eventCreate(&event, CU_EVENT_DISABLE_TIMING) == CUDA_SUCCESS) {
      driver.eventRecord(event, stream);
      marks_.push_back(event);
    }
  }
}

bool KnownWork::await(const Context& context, std::chrono::milliseconds limit) {
  const ContextScope scope(context.handle);
  const RelaxedCapture relaxed;
  const auto isPending = [](CUevent event) { return driver.eventQuery(event) == CUDA_ERROR_NOT_READY; };
  const bool done = waitUntil(limit, [&] {
    awaitsLegacyStream_ = awaitsLegacyStream_ && !isCapturing(CU_STREAM_LEGACY) &&
                          driver.streamQuery(CU_STREAM_LEGACY) == CUDA_ERROR_NOT_READY;
    return !awaitsLegacyStream_ && std::ranges::none_of(marks_, isPending);
  });
  if (done) {
    forget();
  }
  return done;
}

void KnownWork::forget() {
  for (CUevent event : std::exchange(marks_, {})) {
    driver.eventDestroy(event);
  }
}

} // namespace symscope::agent
