// Changes the form of a graph's snapshots before a launch, to what fits beside the kernels of other streams.
#pragma once

#include "agent/gpu/stream_probe.h"
#include "agent/graph/layout.h"

namespace symscope::agent {

// Call these without the recording's lock.
class Refitter {
public:
  Refitter(Recording& recording, const Graphs& graphs, StreamProbe& probe, GraphReader& reader)
      : recording_(recording), graphs_(graphs), probe_(probe), reader_(reader) {}

  void beforeLaunch(Graph& graph, CUgraphExec executable, const Stream& stream);
  // Repeats what the program has set in a node of the executable graph, which a refit would otherwise undo.
  void changeCopy(Graph& graph, CUgraphNode node, const std::function<CUresult(CUgraphNode)>& change);

private:
  using Fits = std::vector<SnapshotFit>;

  // An update costs more than a replay, so lean snapshots stay for so many replays in which they were not needed.
  static constexpr std::uint32_t kReplaysBeforeReturn = 64;

  std::optional<Fits> otherFits(Graph& graph, const Stream& stream);
  void update(Graph& graph, CUgraphExec executable, CUgraph copy, const Fits& fits);

  Recording& recording_;
  const Graphs& graphs_;
  StreamProbe& probe_;
  GraphReader& reader_;
};

} // namespace symscope::agent
