#pragma once

#include "agent/calls/call.h"

namespace symscope::agent {

// Records a launch of the graph as one op for each node.
void recordReplay(Call& call, const GraphPtr& graph, const Stream& stream);

// What a node can write, for a node that is to have snapshots. The caller holds the agent's lock.
RegionSetPtr writableByNode(Coverage& coverage, const GraphNode& node);

} // namespace symscope::agent
