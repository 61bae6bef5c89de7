#include "agent/gpu/stream_lookup.h"

#include "agent/base/threads.h"

namespace symscope::agent {

std::optional<Stream> StreamLookup::of(CUstream handle) {
  StreamKey key{handle};
  if (isDefaultStream(handle)) {
    // CUPTI names the primary context also while a green one is current, which has a default stream of its own.
    driver.ctxGetCurrent(&key.owner);
    key.thread = handle == CU_STREAM_PER_THREAD ? currentThread() : 0;
  }
  {
    const auto lock = recording_.lock();
    if (std::optional<Stream> known = tables_.streams.find(key)) {
      return known;
    }
  }
  return learn(key);
}

std::optional<Stream> StreamLookup::learn(const StreamKey& key) {
  Stream stream{.handle = key.handle, .owner = key.owner, .thread = key.thread};
  unsigned flags = 0;
  if (isDefaultStream(key.handle)) {
    stream.kind = key.handle == CU_STREAM_LEGACY ? StreamKind::Legacy : StreamKind::PerThread;
  } else if (driver.streamGetCtx(key.handle, &stream.owner) == CUDA_SUCCESS &&
             driver.streamGetFlags(key.handle, &flags) == CUDA_SUCCESS) {
    stream.kind = (flags & CU_STREAM_NON_BLOCKING) != 0 ? StreamKind::NonBlocking : StreamKind::Blocking;
  } else {
    return std::nullopt;
  }
  stream.context = contexts_.of(stream.owner);
  if (stream.context == nullptr) {
    return std::nullopt;
  }
  // No stream of a green context waits for another.
  stream.kind = stream.owner != stream.context->handle ? StreamKind::NonBlocking : stream.kind;
  unsigned long long number = 0;
  driver.streamGetId(key.handle, &number);
  const auto lock = recording_.lock();
  return tables_.streams.add(key, stream, number);
}

std::optional<Stream> StreamLookup::own(Context& context) {
  auto lock = recording_.lock();
  CUstream handle = ownStreams_[context.id];
  lock.unlock();
  if (handle != nullptr) {
    return of(handle);
  }
  const RelaxedCapture relaxed;
  if (driver.streamCreateWithPriority(&handle, CU_STREAM_NON_BLOCKING, 0) != CUDA_SUCCESS) {
    return std::nullopt;
  }
  lock.lock();
  CUstream& kept = ownStreams_[context.id];
  kept = kept != nullptr ? kept : handle;
  CUstream winner = kept;
  lock.unlock();
  if (winner != handle) {
    driver.streamDestroy(handle);
  }
  return of(winner);
}

void StreamLookup::destroyOwn(Context& context) {
  auto lock = recording_.lock();
  const auto entry = ownStreams_.extract(context.id);
  CUstream handle = entry ? entry.mapped() : nullptr;
  tables_.streams.remove(handle);
  lock.unlock();
  if (handle != nullptr) {
    driver.streamDestroy(handle);
  }
}

bool StreamLookup::isCapturing(CUstream handle) const {
  // An error means that the legacy stream would join a capture, which fails the program's call too.
  CUstreamCaptureStatus status = CU_STREAM_CAPTURE_STATUS_NONE;
  return mayBeCapturing() &&
         (driver.streamIsCapturing(handle, &status) != CUDA_SUCCESS || status != CU_STREAM_CAPTURE_STATUS_NONE);
}

void StreamLookup::noteCaptureEnded() { openCaptures_ -= recording_.isAttached() ? 0 : 1; }

} // namespace symscope::agent
