// An executable graph can be updated only from a whole graph, and the program mostly destroys its own at once.
//
// A copy holds the program's user objects, so it must go no later than the executable graph's contents do.
#pragma once

#include "agent/link/recording.h"
#include "agent/state/graphs.h"

namespace symscope::agent {

struct DestroyGraph {
  void operator()(CUgraph graph) const;
};
using GraphCopy = std::unique_ptr<CUgraph_st, DestroyGraph>;

// Throws DriverError.
GraphCopy copyOfGraph(CUgraph handle);

// Call these without the recording's lock. The first returns the old copy.
GraphCopy replaceCopy(Recording& recording, Graph& graph, GraphCopy copy = nullptr);
void dropCopies(Recording& recording, const Graphs& graphs, const Context& context);

} // namespace symscope::agent
