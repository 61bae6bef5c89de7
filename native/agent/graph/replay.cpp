#include "agent/graph/replay.h"

#include <algorithm>

#include "agent/base/clock.h"
#include "agent/gpu/kept_launch.h"
#include "agent/snapshot/snapshotter.h"

namespace symscope::agent {
namespace {

using NodeKind = GraphNode::Kind;

bool isTimed(const GraphNode& node) { return node.enabled && (node.kernel || node.kind == NodeKind::Transfer); }
bool isLaunch(const GraphNode& node) { return node.enabled && node.kernel; }
bool hasSnapshots(const Graph& graph, const GraphNode& node) { return node.set && graph.snapshotsRun(); }

// As when a node has been given other arguments since the graph was made.
bool missesBuffer(const Graph& graph, const GraphNode& node) {
  return isLaunch(node) && node.kernel->selected &&
         std::ranges::any_of(node.reach.written, [&](const RegionPtr& buffer) {
           return buffer->digest->isWatched() && buffer->sizeBytes <= BufferCoverage::kHugeBytes &&
                  !(hasSnapshots(graph, node) && node.set->contains(*buffer->digest));
         });
}

// Whether a kernel in the replay may write something that the graph's own snapshots will not see.
bool needsCheckpoints(const Graph& graph) {
  Coverage& coverage = graph.context->coverage;
  if (coverage.isEmpty()) {
    return false;
  }
  return graph.shape.hasOpaqueNodes || coverage.hasUnreadRegions() ||
         std::ranges::any_of(graph.nodes, [&](const GraphNode& node) {
           const RegionSetPtr writable =
               isLaunch(node) && node.kernel->selected ? coverage.writableBy(node.kernel->module.get()) : nullptr;
           return (writable && !(hasSnapshots(graph, node) && node.set->contains(*writable))) ||
                  missesBuffer(graph, node);
         });
}

// Whether a kernel without snapshots comes after a write that had none.
bool needsLook(const Graph& graph, StreamId stream) {
  return graph.context->coverage.hasUnseenWritesFor(stream) &&
         std::ranges::any_of(graph.nodes,
                             [&](const GraphNode& node) { return isLaunch(node) && !hasSnapshots(graph, node); });
}

// Where branches could run two like nodes in either order, neither gets a timing, rather than the other's.
std::vector<ChildNode> childNodesOf(const Graph& graph) {
  std::set<std::uint32_t> indexes;
  for (const auto& [handle, range] : graph.shape.childGraphs) {
    for (std::uint32_t index = range.first; index < range.first + range.count; ++index) {
      indexes.insert(index);
    }
  }
  std::vector<ChildNode> children;
  std::map<std::pair<OpKind, std::size_t>, int> alike;
  for (const std::uint32_t index : indexes) {
    if (const GraphNode& node = graph.nodes[index]; isTimed(node)) {
      const OpKind kind = node.kernel ? OpKind::Launch : node.transfer.isMemset() ? OpKind::Memset : OpKind::Copy;
      children.push_back({index, kind, node.kernel ? node.kernel->nameHash : hashOfName("")});
      ++alike[{kind, children.back().nameHash}];
    }
  }
  std::erase_if(children, [&](const ChildNode& node) {
    return graph.shape.branching && alike[{node.kind, node.nameHash}] > 1;
  });
  return children;
}

// It holds the place of a disabled node, and that node's snapshots.
Op placeholder() {
  return {.kind = OpKind::Checkpoint, .detail = wire::CheckpointDetail{wire::CheckpointReason::Requested}};
}

} // namespace

Op Replays::opOfKernel(const Graph& graph, const GraphNode& node, OpId firstOp, OpenReplay& open) {
  Op op = !node.enabled ? placeholder()
                        : Op{.kind = OpKind::Launch,
                             .flags = (node.isDeviceUpdatable ? op_flag::kDeviceUpdatable : 0) |
                                      (node.isCooperative ? op_flag::kCooperative : 0),
                             .subject = node.kernel->id,
                             .detail = node.shape};
  if (hasSnapshots(graph, node)) {
    op.flags |= op_flag::kSnapshotAfter | (node.chainedTo ? 0 : op_flag::kSnapshotBefore);
    op.related = node.chainedTo ? firstOp + *node.chainedTo : OpId::None;
    op.set = node.set->id;
    std::erase_if(open.unseen,
                  [&](const RegionPtr& region) { return !graph.shape.branching && node.set->contains(*region); });
  } else if (const RegionSetPtr writable =
                 node.enabled ? graph.context->coverage.writableBy(node.kernel->module.get(), node.reach) : nullptr) {
    op.flags |= op_flag::kUnobserved;
    op.set = writable->id;
  }
  return op;
}

// Its regions are looked up at each replay, since a buffer may have been reached after the graph was made.
Op Replays::opOfTransfer(const Graph& graph, const GraphNode& node, OpenReplay& open) {
  if (!node.enabled) {
    return placeholder();
  }
  auto [op, written, read] = describeTransfer(node.transfer, tables_.regions, 0, node.reach);
  std::erase_if(written, [](const RegionPtr& region) { return !region->isWatched(); });
  open.unseen.insert(open.unseen.end(), written.begin(), written.end());
  if (const RegionSetPtr set = graph.context->coverage.setOf(written)) {
    op.flags |= op_flag::kUnobserved;
    op.set = set->id;
  }
  return op;
}

Op Replays::opOfNode(const Graph& graph, const GraphNode& node, OpId firstOp, OpenReplay& open) {
  switch (node.kind) {
  case NodeKind::Kernel:
    return opOfKernel(graph, node, firstOp, open);
  case NodeKind::Transfer:
    return opOfTransfer(graph, node, open);
  case NodeKind::EventRecord:
    return tables_.events.record(node.event, *graph.context);
  default:
    graph.context->coverage.noteOrdering();
    return tables_.events.waitFor(node.event).value_or(Op{.kind = OpKind::EventWait});
  }
}

// The caller holds the lock.
void Replays::writeOps(OpenReplay& open, std::uint32_t correlation) {
  Graph& graph = *open.graph;
  Journal& journal = recording_.journal();
  const auto launches = std::ranges::count_if(graph.nodes, isLaunch);
  recording_.countLaunches(launches);
  for (const GraphNode& node : graph.nodes) {
    if (isLaunch(node) && node.kernel->selected && areBytesKept(recording_, *graph.context, node.reach)) {
      keepCode(recording_, *node.kernel);
    }
  }

  const std::uint32_t shared = (graph.shape.branching ? op_flag::kBranchingGraph : 0) |
                               (open.isCheckpointed && !graph.snapshotsRun() ? op_flag::kWholeGraph : 0);
  const RegionSetPtr opaqueWrites = graph.shape.hasOpaqueNodes ? graph.context->coverage.everything() : nullptr;
  const Op launch{.kind = OpKind::GraphLaunch,
                  .flags = shared | (opaqueWrites ? op_flag::kUnobserved : 0) |
                           (graph.shape.hasSignals ? op_flag::kHasSignals : 0),
                  .context = graph.context->id,
                  .stream = open.stream.id,
                  .subject = graph.id,
                  .set = opaqueWrites ? opaqueWrites->id : SetId::None,
                  .detail = wire::GraphLaunchDetail{static_cast<std::uint32_t>(graph.nodes.size()), ++graph.replays},
                  .hostNs = monotonicNs()};
  open.op = journal.writeOp(launch);
  if (open.op == OpId::None) {
    journal.countDroppedLaunches(launches);
    return;
  }
  for (const GraphNode& node : graph.nodes) {
    Op op = opOfNode(graph, node, open.op + 1, open);
    // Work that cannot be listed may run on either side of any node.
    if (opaqueWrites && (op.flags & op_flag::kSnapshotAfter) == 0) {
      op.flags |= op_flag::kUnobserved;
      op.set = opaqueWrites->id;
    }
    op.hostNs = launch.hostNs;
    op.site = node.enabled ? node.site : SiteId::None;
    op.flags |= shared | op_flag::kInGraph;
    op.context = launch.context;
    op.stream = launch.stream;
    journal.keepOp(op, node.enabled ? ByteSpan(node.arguments) : ByteSpan());
  }
  if (opaqueWrites && !open.isCheckpointed) {
    open.unseen = opaqueWrites->regions;
  }
  if (const auto timed = std::ranges::count_if(graph.nodes, isTimed); timed != 0) {
    timings_.expectGraph(correlation, open.op + 1, timed, {graph.nodeIndexes, childNodesOf(graph)});
  }
}

// A graph that starts with a copy could run beside a kernel that fills the GPU, which a checkpoint could not.
bool Replays::mayCheckpointBefore(const Graph& graph, const Stream& stream) {
  if (graph.shape.startsWithKernels) {
    return true;
  }
  auto lock = recording_.lock();
  if (!stream.context->queued.needsSmBesides(stream.id)) {
    return true;
  }
  lock.unlock();
  probe_.poll(*stream.context);
  lock.lock();
  return !stream.context->queued.needsSmBesides(stream.id);
}

void Replays::noteSettingsOfKernels(const Graph& graph) {
  std::set<KernelPtr> kernels;
  auto lock = recording_.lock();
  std::ranges::transform(graph.nodes, std::inserter(kernels, kernels.end()), &GraphNode::kernel);
  lock.unlock();
  kernels.erase(nullptr);
  for (const KernelPtr& kernel : kernels) {
    noteSettings(recording_, *graph.context, *kernel);
  }
}

OpenReplay Replays::begin(const GraphPtr& graph, const Stream& stream, std::uint32_t correlation) {
  Context& context = *graph->context;
  if (graph->shape.allocatedBytes != 0 && graph->replays == 0) {
    shadows_.makeRoom(context.device, graph->shape.allocatedBytes);
  }
  if (graph->replays == 0) {
    noteSettingsOfKernels(*graph);
  }
  OpenReplay open{graph, stream};
  const bool mayCheckpoint = stream.context == &context && graph->shape.needsSm;
  const bool mayBeFollowed = mayCheckpoint && (!graph->shape.tellsHostOfProgress() || work_.mayRunAlone(context));
  auto lock = work_.lockForKernels(*stream.context);
  open.isCheckpointed = mayBeFollowed && needsCheckpoints(*graph);
  const bool wantsCheckpointBefore = open.isCheckpointed || (mayCheckpoint && needsLook(*graph, stream.id));
  const bool takesSnapshots = graph->snapshotsRun();
  const bool looksAtBuffers = mayCheckpoint && !wantsCheckpointBefore && graph->shape.startsWithKernels;
  const std::vector<RegionPtr> unseenBuffers =
      looksAtBuffers ? context.coverage.takeUnseenBuffers(stream.id) : std::vector<RegionPtr>();
  lock.unlock();
  const bool checkpointsBefore = wantsCheckpointBefore && mayCheckpointBefore(*graph, stream);

  lock = work_.lockForKernels(*stream.context);
  open.serial = stream.context->queued.open(stream, graph->shape.needsSm ? Needs::Sm : Needs::NoSm);
  graph->lastReplay = {stream.id, open.serial};
  stream.context->queued.noteLoad(stream.id, loadOfNodes(graph->nodes, graph->shape.branching, context.sms));
  lock.unlock();
  if (takesSnapshots) {
    const ContextScope scope(stream.owner);
    context.snapshotter->heap().orderAfterWrites(stream.handle);
  }
  if (checkpointsBefore) {
    work_.checkpoint(stream, wire::CheckpointReason::BeforeGraph);
  }
  work_.checkpoint(stream, wire::CheckpointReason::BeforeGraph, unseenBuffers);
  lock.lock();
  context.coverage.noteUnplannedWork(stream.id);
  writeOps(open, correlation);
  return open;
}

void Replays::finish(const OpenReplay& open, bool hasSucceeded) {
  auto lock = recording_.lock();
  open.graph->replays -= hasSucceeded ? 0 : 1;
  // Another thread's snapshot may have been queued ahead of the graph.
  open.graph->context->coverage.noteUnplannedWork(open.stream.id);
  for (const RegionPtr& region : open.unseen) {
    region->context->coverage.noteUnseenWrite(region, open.stream.id);
  }
  open.stream.context->queued.close(open.stream.id, open.serial);
  lock.unlock();
  if (open.isCheckpointed) {
    work_.checkpoint(open.stream, wire::CheckpointReason::AfterGraph);
  } else if (open.graph->snapshotsRun() && open.graph->set->hasDigests && open.stream.context == open.graph->context) {
    work_.sweep(open.stream);
  }
}

} // namespace symscope::agent
