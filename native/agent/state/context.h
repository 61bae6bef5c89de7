#pragma once

#include <unordered_map>

#include "agent/control/known_work.h"
#include "agent/snapshot/coverage.h"
#include "agent/snapshot/snapshotter.h"

namespace symscope::agent {

struct Stream {
  std::uint32_t id = 0;
  CUstream handle = nullptr; // never the null stream, whose meaning depends on the call
  Context* context = nullptr;
};

// Lives as long as the agent, so that other threads may keep pointing at one that has ended.
struct Context {
  Context(CUcontext handle, Journal& journal) : handle(handle), id(journal.newId()), coverage(journal) {}

  const CUcontext handle; // NOLINT(misc-misplaced-const)
  const std::uint32_t id;
  CUdevice device = 0;
  std::unique_ptr<Snapshotter> snapshotter; // null when only timings are recorded
  Coverage coverage;
  Stream legacyStream;
  std::unordered_map<int, Stream> threadStreams;
  std::unordered_map<CUmodule, ModulePtr> modules;
  std::unordered_map<const void*, KernelPtr> kernels; // by CUfunction or CUkernel
  std::uint64_t bufferBytes = 0;
  // These three are the service thread's.
  CUstream controlStream = nullptr;
  KnownWork knownWork;
  bool drainedSinceRecording = false;
};

// The state of a context, set up on first sight. Null for no context.
Context* contextFor(CUcontext handle);
// From CUPTI's resource callback, so it makes no CUDA call.
void endContext(CUcontext handle);

// Empty if the driver does not know the stream.
std::optional<Stream> streamFor(CUcontext current, CUstream handle);
bool isCapturing(CUstream handle);

// Waits for all of a context's work. False if the time ran out, or if waiting would spoil a capture.
bool waitForContext(const Context& context, std::chrono::milliseconds limit);
bool waitForStream(CUstream handle, std::chrono::milliseconds limit);

} // namespace symscope::agent
