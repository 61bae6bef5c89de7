#include "agent/graph/refitter.h"

#include <algorithm>

#include "agent/gpu/graph_copies.h"
#include "agent/graph/node_sets.h"
#include "agent/graph/snapshot_nodes.h"

namespace symscope::agent {
namespace {

constexpr const char* kRefitting = "Changing a graph's snapshots";

void requireMatch(bool isMatch) { require(isMatch ? CUDA_SUCCESS : CUDA_ERROR_INVALID_VALUE, kRefitting); }

// If `use` throws DriverError, the graph loses its copy, and is not refitted again.
template <typename Use>
void withCopy(Recording& recording, Graph& graph, Use use) {
  GraphCopy copy = replaceCopy(recording, graph);
  if (!copy) {
    return;
  }
  try {
    const ContextScope scope(graph.context->handle);
    const RelaxedCapture relaxed;
    use(copy.get());
  } catch (const DriverError&) {
    return;
  }
  replaceCopy(recording, graph, std::move(copy));
}

} // namespace

// Nothing if the graph's snapshots are to stay as they are.
std::optional<Refitter::Fits> Refitter::otherFits(Graph& graph, const Stream& stream) {
  const auto lock = recording_.lock();
  if (graph.copy == nullptr || graphs_.mayChangeUnseen() || stream.context != graph.context) {
    return std::nullopt;
  }
  const Sms& sms = graph.context->sms;
  const SmLoad others = graph.context->queued.loadBesides(stream.id);
  const bool isCrowded = others.mayHoldEvery(sms);
  if (isCrowded) {
    graph.lastCrowdedReplay = graph.replays;
  } else if (!graph.lastCrowdedReplay || graph.replays - *graph.lastCrowdedReplay < kReplaysBeforeReturn) {
    return std::nullopt;
  }
  Fits fits = fitsOfNodes(graph.nodes, graph.shape.branching, others, sms);
  if (!std::ranges::equal(fits, graph.nodes, {}, {}, &GraphNode::fit)) {
    return fits;
  }
  if (!isCrowded) {
    graph.lastCrowdedReplay.reset();
  }
  return std::nullopt;
}

// Throws DriverError, and then leaves the executable graph as it was.
void Refitter::update(Graph& graph, CUgraphExec executable, CUgraph copy, const Fits& fits) {
  GraphLayout layout = reader_.readWithoutBuffers(*graph.context, copy);
  requireMatch(std::ranges::equal(layout.nodes, graph.nodes, [](const GraphNode& copied, const GraphNode& current) {
    return copied.kind == current.kind && copied.kernel == current.kernel;
  }));
  fitToInstantiated(layout.nodes, graph.nodes);
  setFits(layout.nodes, fits);
  SnapshotNodes added;
  added.add(graph, layout, 0, true);
  CUgraphExecUpdateResultInfo result{};
  require(driver.graphExecUpdate(executable, copy, &result), kRefitting);
  const auto lock = recording_.lock();
  setFits(graph.nodes, fits);
}

void Refitter::beforeLaunch(Graph& graph, CUgraphExec executable, const Stream& stream) {
  if (!otherFits(graph, stream)) {
    return;
  }
  // What seems to be running may have finished unseen.
  probe_.poll(*graph.context);
  const std::optional<Fits> fits = otherFits(graph, stream);
  auto lock = recording_.lock();
  // The driver may make an update wait for a replay, and that may be waiting for the program.
  const bool isIdle = graph.context->queued.isDone(graph.lastReplay.stream, graph.lastReplay.serial);
  lock.unlock();
  if (fits && isIdle) {
    withCopy(recording_, graph, [&](CUgraph copy) { update(graph, executable, copy, *fits); });
  }
}

void Refitter::changeCopy(Graph& graph, CUgraphNode node, const std::function<CUresult(CUgraphNode)>& change) {
  withCopy(recording_, graph, [&](CUgraph copy) {
    if (graph.handlesInCopy.empty()) {
      graph.handlesInCopy = reader_.readWithoutBuffers(*graph.context, copy).shape.handles;
    }
    const std::vector<CUgraphNode>& handles = graph.shape.handles;
    const auto place = std::ranges::find(handles, node);
    requireMatch(place != handles.end() && handles.size() == graph.handlesInCopy.size());
    require(change(graph.handlesInCopy[place - handles.begin()]), kRefitting);
  });
}

} // namespace symscope::agent
