#include "agent/graph/refitter.h"

#include <algorithm>

#include "agent/gpu/graph_copies.h"
#include "agent/graph/node_sets.h"
#include "agent/graph/snapshot_nodes.h"

namespace symscope::agent {
namespace {

constexpr const char* kRefitting = "Changing a graph's snapshots";

void requireMatch(bool isMatch) { require(isMatch ? CUDA_SUCCESS : CUDA_ERROR_INVALID_VALUE, kRefitting); }

// An update would otherwise undo what the program has set in the executable graph alone.
void carryChangeOver(const GraphNode& current, const GraphNode& copied) {
  requireMatch(current.kind == copied.kind);
  if (!current.isChanged) {
    requireMatch(current.kernel == copied.kernel);
    return;
  }
  std::vector<std::byte> arguments = current.arguments;
  std::vector<void*> pointers;
  for (const Kernel::Parameter& parameter : current.kernel->parameters) {
    requireMatch(parameter.offsetBytes + parameter.sizeBytes <= arguments.size());
    pointers.push_back(arguments.data() + parameter.offsetBytes);
  }
  const auto& [grid, block, sharedBytes, cluster] = current.shape;
  const CUDA_KERNEL_NODE_PARAMS_v2 parameters{static_cast<CUfunction>(current.kernel->function),
                                              grid[0],
                                              grid[1],
                                              grid[2],
                                              block[0],
                                              block[1],
                                              block[2],
                                              sharedBytes,
                                              pointers.data()};
  require(driver.graphKernelNodeSetParams(copied.handle, &parameters), kRefitting);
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
  const ContextScope scope(graph.context->handle);
  const RelaxedCapture relaxed;
  GraphLayout layout = reader_.readWithoutBuffers(*graph.context, copy);
  requireMatch(layout.nodes.size() == fits.size());
  fitToInstantiated(layout.nodes, graph.nodes);
  for (std::size_t index = 0; index < fits.size(); ++index) {
    carryChangeOver(graph.nodes[index], layout.nodes[index]);
  }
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
  if (!fits || !isIdle) {
    return;
  }
  GraphCopy copy = replaceCopy(recording_, graph);
  try {
    update(graph, executable, copy.get(), *fits);
    replaceCopy(recording_, graph, std::move(copy));
  } catch (const DriverError&) {
    return; // Without its copy, the graph is not tried again.
  }
}

} // namespace symscope::agent
