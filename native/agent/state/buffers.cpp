#include "agent/state/buffers.h"

#include "agent/agent.h"
#include "agent/host/host_memory.h"

namespace symscope::agent {
namespace {

// Pointer tables are small; a larger upload is data.
constexpr std::uint64_t kMaxScannedBytes = 64 << 10;
constexpr std::size_t kMaxPointersPerAllocation = 8192;

// The caller holds the agent's lock.
std::vector<std::uint64_t> unreachedPointersIn(ByteSpan bytes) {
  std::vector<std::uint64_t> pointers;
  for (std::size_t offset = 0; offset + 8 <= bytes.size(); offset += 8) {
    std::uint64_t word = 0;
    std::memcpy(&word, &bytes[offset], sizeof word);
    const Allocation* allocation = agent().memory.allocationIn(word);
    if (allocation != nullptr && !allocation->reached) {
      pointers.push_back(word);
    }
  }
  return pointers;
}

bool isReadable(const Context& context, const Allocation& allocation) {
  if (allocation.kind != wire::AllocKind::Mapped) {
    return allocation.context == &context;
  }
  CUmemLocation location{};
  location.type = CU_MEM_LOCATION_TYPE_DEVICE;
  location.id = context.device;
  unsigned long long access = 0;
  return driver.memGetAccess(&access, &location, allocation.address) == CUDA_SUCCESS &&
         (access & CU_MEM_ACCESS_FLAGS_PROT_READ) != 0;
}

void addBuffer(Context& context, const Allocation& allocation, bool withinBudget) {
  Agent& self = agent();
  auto region = std::make_shared<Region>();
  region->id = self.journal.newId();
  region->context = &context;
  region->address = allocation.address;
  region->sizeBytes = allocation.sizeBytes;
  region->exposed = true;
  region->managed = allocation.kind == wire::AllocKind::Managed || allocation.kind == wire::AllocKind::PinnedHost;
  const char* skipped = nullptr;
  if (!isReadable(context, allocation) || allocation.kind == wire::AllocKind::PinnedHost) {
    skipped = "unreadable";
  } else if (!withinBudget) {
    skipped = "overBudget";
  } else {
    region->shadow =
        context.snapshotter->heap().allocateZeroed(shadowBytesOfRegion(region->address, region->sizeBytes));
    skipped = region->shadow == 0 ? "noMemory" : nullptr;
  }

  const std::lock_guard guard(self.lock);
  // Another thread may have freed it meanwhile.
  const Allocation* current = self.memory.allocationIn(allocation.address);
  if (current != nullptr && current->id == allocation.id) {
    context.bufferBytes += region->shadow != 0 ? region->sizeBytes : 0;
    self.memory.addRegion(region, Json::entity("region").set("kind", "buffer").set("allocation", allocation.id),
                          skipped);
  }
}

void follow(Context& context, std::vector<std::uint64_t> pointers) {
  if (pointers.empty() || !context.snapshotter) {
    return;
  }
  Agent& self = agent();
  const SetupGuard setup;
  const ContextScope scope(context.handle);
  const RelaxedCapture relaxed;
  for (std::size_t next = 0; setup && next < pointers.size(); ++next) {
    Allocation reached;
    bool withinBudget = false;
    {
      const std::lock_guard guard(self.lock);
      const Allocation* allocation = self.memory.allocationIn(pointers[next]);
      if (allocation == nullptr || allocation->reached) {
        continue;
      }
      reached = *allocation;
      withinBudget = context.bufferBytes + reached.sizeBytes <= self.settings().bufferBudgetBytes;
    }
    pointers.insert(pointers.end(), reached.uploadedPointers.begin(), reached.uploadedPointers.end());
    addBuffer(context, reached, withinBudget);
    // Only now, so that another thread that meets the pointer waits until the region exists.
    const std::lock_guard guard(self.lock);
    if (Allocation* allocation = self.memory.allocationIn(reached.address);
        allocation && allocation->id == reached.id) {
      allocation->reached = true;
    }
  }
}

} // namespace

void followPointers(Context& context, ByteSpan bytes) {
  std::unique_lock guard(agent().lock);
  std::vector<std::uint64_t> pointers = unreachedPointersIn(bytes);
  guard.unlock();
  follow(context, std::move(pointers));
}

void followUpload(Context& context, std::uint64_t destination, std::uint64_t source, std::uint64_t sizeBytes) {
  const std::uint64_t skippedBytes = -destination % 8;
  if (sizeBytes < skippedBytes + 8) {
    return;
  }
  const std::string bytes = peekBytes(source + skippedBytes, std::min(sizeBytes - skippedBytes, kMaxScannedBytes));
  MemoryMap& memory = agent().memory;
  std::unique_lock guard(agent().lock);
  std::vector<std::uint64_t> pointers = unreachedPointersIn(std::as_bytes(std::span(bytes)));
  if (memory.regionIn(destination, sizeBytes)) {
    guard.unlock();
    follow(context, std::move(pointers));
  } else if (Allocation* holder = memory.allocationIn(destination);
             holder != nullptr && holder->uploadedPointers.size() < kMaxPointersPerAllocation) {
    holder->uploadedPointers.insert(pointers.begin(), pointers.end());
  }
}

} // namespace symscope::agent
