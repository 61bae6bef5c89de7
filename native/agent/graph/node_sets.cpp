#include "agent/graph/node_sets.h"

#include <algorithm>

#include "agent/snapshot/snapshotter.h"

namespace symscope::agent {
namespace {

std::vector<RegionPtr> watchedRegionsWrittenBy(const GraphNode& node, const Regions& regions) {
  std::vector<RegionPtr> written = node.kind == GraphNode::Kind::Transfer
                                       ? describeTransfer(node.transfer, regions, 0, node.reach).written
                                       : std::vector<RegionPtr>();
  std::erase_if(written, [](const RegionPtr& region) { return !region->isWatched(); });
  return written;
}

RegionSetPtr symbolsOfNodes(const std::vector<GraphNode>& nodes, Coverage& coverage, const Regions& regions) {
  std::set<RegionSetPtr> sets;
  std::vector<RegionPtr> symbols;
  for (const GraphNode& node : nodes) {
    sets.insert(node.kernel ? coverage.regionsNear(node.kernel->module.get()) : nullptr);
    std::ranges::remove_copy_if(watchedRegionsWrittenBy(node, regions), std::back_inserter(symbols), &Region::isBuffer);
  }
  sets.erase(nullptr);
  for (const RegionSetPtr& set : sets) {
    symbols.insert(symbols.end(), set->regions.begin(), set->regions.end());
  }
  return coverage.setOf(std::move(symbols));
}

} // namespace

void chooseSets(GraphLayout& layout, Coverage& coverage, const Regions& regions, bool withBytes) {
  const RegionSetPtr symbols = symbolsOfNodes(layout.nodes, coverage, regions);
  bool followsSymbolWrite = false;
  std::vector<RegionPtr> transferred;
  for (GraphNode& node : layout.nodes) {
    for (const RegionPtr& region : watchedRegionsWrittenBy(node, regions)) {
      followsSymbolWrite |= !region->isBuffer && symbols && symbols->contains(*region);
      if (region->isDigest || (region->isBuffer && withBytes)) {
        transferred.push_back(region);
      }
    }
    if (node.kernel && node.kernel->selected) {
      BufferReading buffers = coverage.buffers().forGraphNode(node.reach, withBytes);
      node.wantsWholeSetBefore = buffers.isThorough || !transferred.empty();
      std::ranges::move(std::exchange(transferred, {}), std::back_inserter(buffers.unwritten));
      const bool readsSymbols = followsSymbolWrite || coverage.writableBy(node.kernel->module.get());
      node.set = coverage.setOf(readsSymbols ? symbols : nullptr, std::move(buffers));
      followsSymbolWrite &= layout.shape.branching;
    }
  }
}

void chooseChains(GraphLayout& layout) {
  std::unordered_map<CUgraphNode, std::uint32_t> snapshotted;
  for (std::uint32_t index = 0; index < layout.nodes.size(); ++index) {
    GraphNode& node = layout.nodes[index];
    if (!node.set) {
      continue;
    }
    snapshotted[node.handle] = index;
    const std::vector<CUgraphNode>& predecessors = layout.links[index].predecessors;
    const auto earlier = predecessors.size() == 1 ? snapshotted.find(predecessors[0]) : snapshotted.end();
    const auto isCovered = [&](const RegionPtr& region) {
      return (region->isBuffer && !node.wantsWholeSetBefore) || layout.nodes[earlier->second].set->contains(*region);
    };
    if (earlier != snapshotted.end() && std::ranges::all_of(node.set->regions, isCovered)) {
      node.chainedTo = earlier->second;
    }
  }
}

std::vector<SnapshotFit> fitsOfNodes(std::span<const GraphNode> nodes, bool isBranching, const SmLoad& otherStreams,
                                     const Sms& sms) {
  const SmLoad others = isBranching ? otherStreams.both(loadOfNodes(nodes, true, sms)) : otherStreams;
  std::vector<SnapshotFit> fits;
  for (const GraphNode& node : nodes) {
    fits.push_back(node.kernel ? node.kernel->sizeOf(node.shape).fitInGraph(others, sms) : SnapshotFit::Ordinary);
  }
  return fits;
}

void setFits(std::span<GraphNode> nodes, std::span<const SnapshotFit> fits) {
  for (std::size_t index = 0; index < fits.size(); ++index) {
    nodes[index].fit = fits[index];
  }
}

void fitToInstantiated(std::span<GraphNode> nodes, std::span<const GraphNode> instantiated) {
  for (std::size_t index = 0; index < nodes.size(); ++index) {
    GraphNode& node = nodes[index];
    const GraphNode& old = instantiated[index];
    const bool fits = node.set && old.set && Snapshotter::partCounts(*node.set) == Snapshotter::partCounts(*old.set);
    node.set = fits ? node.set : old.set;
    node.chainedTo = old.chainedTo;
    node.fit = old.fit;
  }
}

RegionSetPtr unionOfSets(std::span<const GraphNode> nodes, const RegionSetPtr& also) {
  std::set<RegionSetPtr> sets{also};
  std::ranges::for_each(nodes, [&](const GraphNode& node) { sets.insert(node.set); });
  sets.erase(nullptr);
  std::map<RegionId, RegionPtr> regions;
  RegionSet all;
  for (const RegionSetPtr& set : sets) {
    std::ranges::for_each(set->regions, [&](const RegionPtr& region) { regions.emplace(region->id, region); });
    all.hasDigests |= set->hasDigests;
  }
  std::ranges::for_each(regions, [&](const auto& entry) { all.regions.push_back(entry.second); });
  return sets.empty() ? nullptr : std::make_shared<const RegionSet>(std::move(all));
}

} // namespace symscope::agent
