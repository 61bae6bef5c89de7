// Chooses what the snapshots of each node of a graph cover. Call these with the recording's lock.
#pragma once

#include "agent/graph/layout.h"

namespace symscope::agent {

// A kernel gets snapshots if it can write, or if they are to show what a transfer before it wrote. Each covers the
// symbols of the whole graph, and the kernel's own buffers.
void chooseSets(GraphLayout& layout, Coverage& coverage, const Regions& regions, bool withBytes);
// Lets a node's after snapshot serve as the next one's before, where that is the next one's only predecessor.
void chooseChains(GraphLayout& layout);
// The form of the snapshot kernels that each node needs beside the graph's other branches and other streams' load.
std::vector<SnapshotFit> fitsOfNodes(std::span<const GraphNode> nodes, bool isBranching, const SmLoad& otherStreams,
                                     const Sms& sms);
void setFits(std::span<GraphNode> nodes, std::span<const SnapshotFit> fits);
// An update cannot change a graph's topology, so a node keeps its set unless the new one takes as many launches.
void fitToInstantiated(std::span<GraphNode> nodes, std::span<const GraphNode> instantiated);
// Null if no node has snapshots. Regions that have been retired stay in it, so it has no id.
RegionSetPtr unionOfSets(std::span<const GraphNode> nodes, const RegionSetPtr& also = nullptr);

} // namespace symscope::agent
