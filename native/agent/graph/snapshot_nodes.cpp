#include "agent/graph/snapshot_nodes.h"

#include <algorithm>

namespace symscope::agent {
namespace {

constexpr const char* kAdding = "Adding snapshots to a graph";

void addEdges(CUgraph owner, CUgraphNode from, const std::vector<CUgraphNode>& to) {
  const std::vector<CUgraphNode> sources(to.size(), from);
  if (!to.empty()) {
    require(driver.graphAddDependencies(owner, sources.data(), to.data(), nullptr, to.size()), kAdding);
  }
}

} // namespace

CUgraphNode SnapshotNodes::addKernel(CUgraph owner, const std::vector<CUgraphNode>& after, const SnapshotPart& part,
                                     CUgraphNode belongsTo) {
  void* arguments = part.arguments;
  const CUDA_KERNEL_NODE_PARAMS_v2 parameters{part.function, part.blocks, 1, 1, part.threads, 1, 1, 0, &arguments};
  CUgraphNode node = nullptr;
  require(driver.graphAddKernelNode(&node, owner, after.data(), after.size(), &parameters), kAdding);
  added_.emplace_back(node, belongsTo);
  return node;
}

void SnapshotNodes::addSnapshot(const Graph& graph, CUgraph owner, std::vector<CUgraphNode> after,
                                const std::vector<CUgraphNode>& before, const GraphNode& node, std::uint32_t index,
                                wire::Side side) {
  const SnapshotLabel label{.tag = wire::graphSnapshotTag(1, index, side),
                            .graph = graph.id,
                            .graphState = graph.state,
                            .digestSums = graph.digestSums + (graph.shape.branching ? index * kDigestSumsBytes : 0),
                            .fit = node.fit};
  graph.context->snapshotter->forEachPart(
      *node.set, label, [&](const SnapshotPart& part) { after = {addKernel(owner, after, part, node.handle)}; });
  addEdges(owner, after.front(), before);
}

void SnapshotNodes::add(const Graph& graph, const GraphLayout& layout, std::uint32_t firstIndex, bool countsReplays) {
  std::vector<CUgraphNode> beforeCounter = layout.ownChildGraphs;
  // A node's after snapshot comes before all that follows the node, so a before snapshot must wait for it too.
  std::unordered_map<CUgraphNode, CUgraphNode> afterSnapshots;
  for (std::uint32_t local = 0; local < layout.nodes.size(); ++local) {
    const GraphNode& node = layout.nodes[local];
    const NodeLinks& links = layout.links[local];
    if (!node.set) {
      continue;
    }
    const std::uint32_t index = firstIndex + local;
    if (!node.chainedTo) {
      std::vector<CUgraphNode> after;
      for (CUgraphNode predecessor : links.predecessors) {
        after.push_back(afterSnapshots.contains(predecessor) ? afterSnapshots.at(predecessor) : predecessor);
      }
      addSnapshot(graph, links.owner, after, {node.handle}, node, index, wire::Side::Before);
    }
    addSnapshot(graph, links.owner, {node.handle}, links.successors, node, index, wire::Side::After);
    afterSnapshots[node.handle] = added_.back().first;
    if (links.owner == layout.handle) {
      beforeCounter.push_back(added_.back().first);
    }
  }

  // The count comes last, so that no node of the program's has to wait for an SM on its account.
  if (countsReplays) {
    std::uint64_t state = graph.state;
    SnapshotFit fit{};
    std::ranges::for_each(layout.nodes, [&](const GraphNode& node) { fit = std::max(fit, node.fit); });
    addKernel(layout.handle, beforeCounter, {graph.context->snapshotter->endReplayKernel(fit), 1, 1, &state}, nullptr);
  }
}

void SnapshotNodes::remove() {
  for (; !added_.empty(); added_.pop_back()) {
    driver.graphDestroyNode(added_.back().first);
  }
}

CUgraphNode SnapshotNodes::programNodeOf(CUgraphNode node) const {
  const auto found = std::ranges::find(added_, node, &std::pair<CUgraphNode, CUgraphNode>::first);
  return found != added_.end() ? found->second : node;
}

} // namespace symscope::agent
