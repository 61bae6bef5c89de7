#include "agent/graph/replay.h"

#include "agent/host/clock.h"

namespace symscope::agent {
namespace {

namespace flag = wire::op_flag;

bool isSelected(const GraphNode& node) { return !node.kernel || node.kernel->selected; }

// Whether the replay may write something that the graph's own snapshots will not see.
bool needsCheckpoints(const Graph& graph) {
  Coverage& coverage = graph.context->coverage;
  if (!coverage.everything()) {
    return false;
  }
  return graph.hasOpaqueNodes || coverage.hasUnseenRegions() ||
         std::ranges::any_of(graph.nodes, [&](const GraphNode& node) {
           const RegionSetPtr writable = node.enabled && isSelected(node) ? writableByNode(coverage, node) : nullptr;
           return writable && !(node.snapshotted && graph.snapshotsRun() && graph.set->contains(*writable));
         });
}

wire::Op opOfNode(const Graph& graph, const GraphNode& node, std::uint64_t firstOp) {
  wire::Op op = node.op;
  if (!node.enabled) {
    op = {.kind = wire::OpKind::Checkpoint, .detail = {static_cast<std::uint32_t>(wire::CheckpointReason::Requested)}};
  }
  if (node.snapshotted && graph.snapshotsRun()) {
    op.flags |= flag::kSnapshotAfter | (node.standIn ? 0 : flag::kSnapshotBefore);
    op.relatedOp = node.standIn ? firstOp + *node.standIn : 0;
    op.set = graph.set->id;
  } else if (const RegionSetPtr writable = node.enabled ? writableByNode(graph.context->coverage, node) : nullptr) {
    op.flags |= flag::kUnobserved;
    op.set = writable->id;
  }
  return op;
}

// Where branches could run two like nodes in either order, neither gets a timing, rather than the other's.
std::vector<ChildNode> childNodesOf(const Graph& graph) {
  std::set<std::uint32_t> indexes;
  for (const auto& [handle, range] : graph.childGraphs) {
    for (std::uint32_t index = range.first; index < range.first + range.count; ++index) {
      indexes.insert(index);
    }
  }
  std::vector<ChildNode> children;
  std::map<std::pair<wire::OpKind, std::size_t>, int> alike;
  for (const std::uint32_t index : indexes) {
    const GraphNode& node = graph.nodes[index];
    const std::size_t nameHash = std::hash<std::string_view>{}(node.kernel ? node.kernel->name.c_str() : "");
    children.push_back({index, node.op.kind, nameHash});
    ++alike[{node.op.kind, nameHash}];
  }
  std::erase_if(children, [&](const ChildNode& node) {
    return graph.branching && alike[{node.kind, node.nameHash}] > 1;
  });
  return children;
}

// Returns the GraphLaunch op, or 0 if it was dropped. The caller holds the agent's lock.
std::uint64_t writeOps(Graph& graph, const Stream& stream, bool checkpointed, std::uint32_t correlation) {
  Agent& self = agent();
  Coverage& coverage = graph.context->coverage;
  coverage.noteUnplannedWork(stream.id);
  const auto launches =
      std::ranges::count_if(graph.nodes, [](const GraphNode& node) { return node.kernel && node.enabled; });
  self.launchCount += launches;

  const auto count = static_cast<std::uint32_t>(graph.nodes.size());
  const std::uint32_t shared =
      (graph.branching ? flag::kBranchingGraph : 0) | (checkpointed && !graph.snapshotsRun() ? flag::kWholeGraph : 0);
  wire::Op launch{.hostNs = monotonicNs(),
                  .kind = wire::OpKind::GraphLaunch,
                  .flags = shared,
                  .context = graph.context->id,
                  .stream = stream.id,
                  .subject = graph.id,
                  .detail = {count, ++graph.replays}};
  const RegionSetPtr opaqueWrites = graph.hasOpaqueNodes ? coverage.everything() : nullptr;
  if (opaqueWrites) {
    launch.flags |= flag::kUnobserved;
    launch.set = opaqueWrites->id;
  }
  const std::uint64_t id = self.journal.writeOp(launch);
  if (id == 0) {
    self.journal.countDroppedLaunches(launches);
    return 0;
  }
  for (const GraphNode& node : graph.nodes) {
    wire::Op op = opOfNode(graph, node, id + 1);
    // Work that cannot be listed may run on either side of any node.
    if (opaqueWrites && (op.flags & flag::kSnapshotAfter) == 0) {
      op.flags |= flag::kUnobserved;
      op.set = opaqueWrites->id;
    }
    op.hostNs = launch.hostNs;
    op.flags |= shared | flag::kInGraph;
    op.context = launch.context;
    op.stream = stream.id;
    self.journal.keepOp(op, node.enabled ? ByteSpan(node.arguments) : ByteSpan());
  }
  if (const auto timed = std::ranges::count_if(graph.nodes, &GraphNode::enabled); timed != 0) {
    self.timings.expectGraph(correlation, id + 1, timed, {graph.nodeIndexes, childNodesOf(graph)});
  }
  return id;
}

} // namespace

RegionSetPtr writableByNode(Coverage& coverage, const GraphNode& node) {
  if (node.kernel) {
    return coverage.writableBy(node.kernel->module.get());
  }
  return node.written ? coverage.setOf({node.written}) : nullptr;
}

void recordReplay(Call& call, const GraphPtr& graph, const Stream& stream) {
  Agent& self = agent();
  call.stream = stream;
  call.turn.emplace();
  std::unique_lock guard(self.lock);
  const bool checkpointed = stream.context == graph->context && needsCheckpoints(*graph);
  const bool hasState = graph->state != 0;
  guard.unlock();
  if (hasState) {
    const ContextScope scope(graph->context->handle);
    graph->context->snapshotter->heap().orderAfterWrites(stream.handle);
  }
  if (checkpointed) {
    takeCheckpoint(stream, wire::CheckpointReason::BeforeGraph);
  }
  guard.lock();
  call.op = writeOps(*graph, stream, checkpointed, call.data->correlationId);
  guard.unlock();

  call.onExit = [graph, stream, checkpointed](CUresult result) {
    {
      const std::lock_guard exitGuard(agent().lock);
      graph->replays -= result != CUDA_SUCCESS ? 1 : 0;
      // Another thread's snapshot may have been queued ahead of the graph.
      graph->context->coverage.noteUnplannedWork(stream.id);
    }
    if (checkpointed) {
      takeCheckpoint(stream, wire::CheckpointReason::AfterGraph);
    }
  };
}

} // namespace symscope::agent
