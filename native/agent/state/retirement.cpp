#include "agent/state/retirement.h"

#include "agent/agent.h"
#include "agent/calls/work.h"

namespace symscope::agent {
namespace {

constexpr std::chrono::seconds kRetireLimit{10};
constexpr std::chrono::seconds kFinalLimit{3};

// A graph's snapshot nodes cannot be changed, only told to do nothing.
std::vector<GraphPtr> disableGraphsOver(const Context& context) {
  std::vector<GraphPtr> disabled;
  for (const auto& [handle, graph] : agent().graphs) {
    if (graph->context == &context && graph->snapshotsRun() &&
        std::ranges::any_of(graph->set->regions, [](const RegionPtr& region) { return region->retired.load(); })) {
      graph->disabled = true;
      disabled.push_back(graph);
    }
  }
  return disabled;
}

} // namespace

void retireRegions(Context& context, const std::vector<RegionPtr>& regions, const Stream* freedOn) {
  Agent& self = agent();
  std::vector<RegionPtr> shadowed;
  std::vector<GraphPtr> graphs;
  {
    const std::lock_guard guard(self.lock);
    for (const RegionPtr& region : regions) {
      if (!region->retired && region->shadow != 0) {
        shadowed.push_back(region);
      }
      self.memory.removeRegion(*region);
    }
    graphs = disableGraphsOver(context);
  }
  if (shadowed.empty()) {
    return;
  }

  const ContextScope scope(context.handle);
  const RelaxedCapture relaxed;
  Snapshotter& snapshotter = *context.snapshotter;
  const bool allQueued = snapshotter.waitForEnqueuers();
  bool orderedByStream = false;
  if (freedOn != nullptr && freedOn->context == &context && graphs.empty()) {
    const std::lock_guard guard(self.lock);
    orderedByStream = context.coverage.busyOnlyOn(freedOn->id);
  }
  const bool safe = allQueued && (orderedByStream || waitForContext(context, kRetireLimit));
  for (const GraphPtr& graph : graphs) {
    snapshotter.heap().writeWord(graph->state + offsetof(GraphState, disabled), 1);
  }
  if (!safe) {
    // A cancelled snapshot still takes the shadows' locks, so they stay.
    snapshotter.cancelQueued();
    return;
  }
  if (!graphs.empty()) {
    snapshotter.heap().waitForWrites();
  }
  for (const RegionPtr& region : shadowed) {
    snapshotter.heap().release(region->shadow, orderedByStream ? freedOn->handle : nullptr);
  }
  const std::lock_guard guard(self.lock);
  for (const RegionPtr& region : shadowed) {
    // A stream-ordered free leaves snapshots queued; the recorder hears once the context is next idle.
    self.unannouncedRetirements.push_back({region->id, context.id, region->address, 0});
  }
  if (!orderedByStream) {
    self.announceRetirements(context.id);
  }
}

void takeFinalCheckpoint(Context& context) {
  Agent& self = agent();
  self.standIns.look(nullptr);
  std::uint64_t lastOp = 0;
  {
    const std::lock_guard guard(self.lock);
    lastOp = self.journal.lastOpId();
  }
  if (!waitForContext(context, kFinalLimit)) {
    return;
  }
  {
    const std::lock_guard guard(self.lock);
    if (!context.coverage.needsCheckpoint()) {
      return;
    }
    // Without this the checkpoint would look unordered against the work that it waited for.
    self.journal.writeOp({.relatedOp = lastOp,
                          .kind = wire::OpKind::Sync,
                          .flags = wire::op_flag::kByAgent,
                          .context = context.id,
                          .detail = {static_cast<std::uint32_t>(wire::SyncKind::Context)}});
  }
  const ContextScope scope(context.handle);
  takeCheckpoint(context.legacyStream, wire::CheckpointReason::Final);
  waitForStream(CU_STREAM_LEGACY, kFinalLimit);
}

} // namespace symscope::agent
