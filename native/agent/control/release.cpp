#include "agent/control/release.h"

#include "agent/agent.h"
#include "agent/control/settle.h"

namespace symscope::agent {
namespace {

constexpr std::chrono::milliseconds kCallLimit{1000};
constexpr std::chrono::milliseconds kDrainLimit{2000};
constexpr std::chrono::milliseconds kRetryLimit{200};

// With no recorder, nothing retires regions, and a full ring would hold every replay up.
void silenceGraphs() {
  std::vector<GraphPtr> graphs;
  {
    const std::lock_guard guard(agent().lock);
    for (const auto& [handle, graph] : agent().graphs) {
      if (graph->snapshotsRun()) {
        graph->disabled = true;
        graphs.push_back(graph);
      }
    }
  }
  for (const GraphPtr& graph : graphs) {
    const ContextScope scope(graph->context->handle);
    const RelaxedCapture relaxed;
    graph->context->snapshotter->heap().writeWord(graph->state + offsetof(GraphState, disabled), 1);
  }
}

// Nothing is queued after the recording has ended, so each context has to be seen idle only once.
bool drainOnce(Context& context, std::chrono::milliseconds limit) {
  context.drainedSinceRecording = context.drainedSinceRecording || drainContext(context, limit) != Drain::Busy;
  return context.drainedSinceRecording;
}

} // namespace

void stopRecording(bool withCheckpoint) {
  Agent& self = agent();
  // Once frees go unseen, no snapshot may be left to read: the program waits until that is so.
  const Gate::Hold hold(self.gate);
  self.gate.clear();
  const bool noCallOpen = self.gate.waitForOpenCalls(kCallLimit);
  const bool settled = noCallOpen && withCheckpoint && settle(wire::CheckpointReason::Final, kDrainLimit);
  if (withCheckpoint) {
    flushTimings(settled);
    self.host.describeMemory(true);
  }
  for (Context* context : noCallOpen&& self.recording ? self.liveContexts() : std::vector<Context*>()) {
    context->knownWork.mark(*context);
  }
  self.recording = false;
  silenceGraphs();
  for (Context* context : self.liveContexts()) {
    context->drainedSinceRecording = settled || (noCallOpen && !withCheckpoint && drainOnce(*context, kRetryLimit));
    if (context->snapshotter) {
      const ContextScope scope(context->handle);
      const RelaxedCapture relaxed;
      context->snapshotter->heap().waitForWrites();
      if (!context->drainedSinceRecording) {
        context->snapshotter->waitForEnqueuers();
        context->snapshotter->cancelQueued();
      }
    }
  }
  stopTimings();
  const std::lock_guard guard(self.lock);
  if (withCheckpoint) {
    self.journal.catchUp();
  }
  self.journal.close();
}

std::size_t countInstrumentedGraphs() {
  const std::lock_guard guard(agent().lock);
  return std::ranges::count_if(agent().graphs, [](const auto& entry) { return entry.second->set != nullptr; });
}

void releaseShadows() {
  Agent& self = agent();
  const Gate::Hold hold(self.gate);
  if (!self.gate.waitForOpenCalls(kRetryLimit)) {
    return;
  }
  for (Context* context : self.liveContexts()) {
    std::unique_lock guard(self.lock);
    // Their replays go on, so this is no longer true when the last graph is destroyed.
    const bool drained = std::exchange(context->drainedSinceRecording, false);
    const RegionSetPtr all = context->coverage.everything();
    const std::vector<RegionPtr> regions = all ? all->regions : std::vector<RegionPtr>();
    for (const RegionPtr& region : regions) {
      self.memory.removeRegion(*region);
    }
    guard.unlock();
    const ContextScope scope(context->handle);
    const RelaxedCapture relaxed;
    for (const RegionPtr& region : drained ? std::span(regions) : std::span<const RegionPtr>()) {
      context->snapshotter->heap().release(region->shadow);
    }
  }
}

bool releaseGpu() {
  Agent& self = agent();
  // The program must not destroy a context under these calls.
  const Gate::Hold hold(self.gate);
  if (!self.gate.waitForOpenCalls(kRetryLimit)) {
    return false;
  }
  const std::vector<Context*> live = self.liveContexts();
  if (!std::ranges::all_of(live, [](Context* context) { return drainOnce(*context, kDrainLimit); })) {
    return false;
  }
  std::unique_lock guard(self.lock);
  const std::vector<Context*> ended = std::exchange(self.endedContexts, {});
  self.contexts.clear();
  self.graphs.clear();
  guard.unlock();

  for (Context* context : live) {
    const ContextScope scope(context->handle);
    const RelaxedCapture relaxed;
    if (context->snapshotter) {
      context->snapshotter->releaseEverything(true);
    }
    if (context->controlStream != nullptr) {
      driver.streamDestroy(context->controlStream);
    }
  }
  const RelaxedCapture relaxed;
  for (Context* context : ended) {
    if (context->snapshotter) {
      context->snapshotter->releaseEverything(false);
    }
  }
  return true;
}

} // namespace symscope::agent
