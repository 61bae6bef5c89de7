#include "agent/state/reach.h"

#include <algorithm>
#include <unordered_set>

namespace symscope::agent {

std::vector<Reached> findReached(const Kernel& kernel, ByteSpan arguments, Allocations& allocations,
                                 const StoredPointers& stored) {
  constexpr std::size_t kUsualCount = 8;
  std::vector<Reached> reached;
  std::vector<std::uint64_t> pointers;
  std::unordered_set<const Allocation*> followed;
  const auto followStored = [&] {
    for (std::size_t next = 0; next < pointers.size(); ++next) {
      if (Allocation* allocation = allocations.reachedBy(pointers[next]);
          allocation && followed.insert(allocation).second) {
        reached.push_back({.allocation = allocation, .address = pointers[next]});
        stored.appendThoseIn(allocation->address, allocation->sizeBytes, pointers);
      }
    }
    pointers.clear();
  };
  if (kernel.module && kernel.module->holdsPointers) {
    for (const RegionPtr& symbol : kernel.module->regions) {
      stored.appendThoseIn(symbol->address, symbol->sizeBytes, pointers);
    }
    followStored();
  }
  allocations.forEachPointerIn(arguments, [&](std::size_t offsetBytes, std::uint64_t pointer, Allocation& allocation) {
    const auto parameter = std::ranges::find(kernel.parameters, offsetBytes, &Kernel::Parameter::offsetBytes);
    const Pointee pointee = parameter != kernel.parameters.end() ? parameter->pointee : Pointee{};
    reached.reserve(kUsualCount);
    reached.push_back({&allocation, pointee, offsetBytes, pointer});
    stored.appendThoseIn(allocation.address, allocation.sizeBytes, pointers);
  });
  followStored();
  return reached;
}

} // namespace symscope::agent
