#include "agent/graph/node_ids.h"

#include "agent/cuda/cupti_library.h"

namespace symscope::agent {

NodeIdWatch::NodeIdWatch(const std::vector<GraphNode>& nodes) {
  for (std::uint32_t index = 0; index < nodes.size(); ++index) {
    add(nodes[index].handle, index);
  }
  current = this;
}

void NodeIdWatch::add(CUgraphNode node, std::uint32_t index) {
  byHandle_[node] = index;
  if (std::uint64_t id = 0; cupti.getGraphNodeId(node, &id) == CUPTI_SUCCESS) {
    byId_[id] = index;
  }
}

void NodeIdWatch::noteClone(CUgraphNode original, CUgraphNode clone) {
  if (current != nullptr && current->byHandle_.contains(original)) {
    current->add(clone, current->byHandle_.at(original));
  }
}

} // namespace symscope::agent
