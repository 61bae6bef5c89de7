#include "agent/gpu/buffers.h"

#include "agent/gpu/given_tensors.h"
#include "agent/host/host_memory.h"
#include "agent/snapshot/snapshotter.h"

namespace symscope::agent {
namespace {

// Pointer tables are small; a larger upload is data.
constexpr std::uint64_t kMaxScannedBytes = 64 << 10;

bool mayRead(const Context& context, const Allocation& allocation) {
  CUmemLocation location{};
  location.type = CU_MEM_LOCATION_TYPE_DEVICE;
  location.id = context.device;
  if (allocation.kind == wire::AllocKind::Mapped) {
    unsigned long long access = 0;
    return !allocation.isMulticast && driver.memGetAccess(&access, &location, allocation.address) == CUDA_SUCCESS &&
           (access & CU_MEM_ACCESS_FLAGS_PROT_READ) != 0;
  }
  CUmemAccess_flags access = CU_MEM_ACCESS_FLAGS_PROT_READ;
  if (allocation.kind == wire::AllocKind::Pooled && allocation.backing != Allocation::kCurrentPool) {
    driver.memPoolGetAccess(&access, reinterpret_cast<CUmemoryPool>(allocation.backing), &location);
  }
  return allocation.kind != wire::AllocKind::PinnedHost && (access & CU_MEM_ACCESS_FLAGS_PROT_READ) != 0;
}

RegionPtr newRegion(RegionId id, Context& context, const Allocation& allocation) {
  auto region = std::make_shared<Region>();
  region->id = id;
  region->context = &context;
  region->address = allocation.address;
  region->sizeBytes = allocation.sizeBytes;
  region->isBuffer = region->exposed = true;
  region->isOfBlock = allocation.kind == wire::AllocKind::Block;
  region->isPoisoned = allocation.isPoisoned;
  region->managed = allocation.kind == wire::AllocKind::Managed || allocation.kind == wire::AllocKind::PinnedHost;
  return region;
}

} // namespace

// Another context's memory is left for that context to reach. The caller holds the lock.
bool Buffers::needsBuffer(const Context& context, Allocation& allocation) {
  if (allocation.buffer || (allocation.context != &context && allocation.kind != wire::AllocKind::Mapped)) {
    return false;
  }
  return allocation.kind != wire::AllocKind::Block || !tables_.blocks.resume(allocation);
}

// A block may lie across several pieces of memory that were mapped one by one.
bool Buffers::isReadable(const Context& context, const Allocation& allocation) {
  std::vector<Allocation> pieces;
  auto lock = recording_.lock();
  for (const Allocation* piece : tables_.allocations.allIn(allocation.address, allocation.sizeBytes)) {
    pieces.push_back(*piece);
  }
  lock.unlock();
  std::uint64_t end = allocation.address;
  for (const Allocation& piece : pieces) {
    end = piece.address <= end && mayRead(context, piece) ? piece.address + piece.sizeBytes : 0;
  }
  return end >= allocation.address + allocation.sizeBytes;
}

bool Buffers::mayKeepBytes(const Context& context) {
  return context.snapshotter && !context.snapshotter->haveBytesEnded() &&
         recording_.countLaunches(0) < recording_.settings().lastBytesLaunch;
}

void Buffers::chooseDepth(Context& context, std::uint64_t launch, bool isInLockstep) {
  const Settings& settings = recording_.settings();
  if (!context.coverage.buffers().isEmpty()) {
    const bool readsBytes = settings.keepsBytesAt(launch) && !context.snapshotter->haveBytesEnded();
    const bool isThorough = (readsBytes && settings.asksForBytes()) || settings.serialize || isInLockstep;
    context.coverage.buffers().setDepth(readsBytes, isThorough);
  }
}

// The caller holds the lock.
const char* Buffers::whyNoBytes(Context& context, const Allocation& allocation) {
  const Settings& settings = recording_.settings();
  const std::uint64_t defaultBudgetBytes = settings.asksForBytes() ? UINT64_MAX : kDefaultBudgetBytes;
  const std::uint64_t budgetBytes = settings.bufferBudgetBytes != 0 ? settings.bufferBudgetBytes : defaultBudgetBytes;
  if (!mayKeepBytes(context) || (!settings.asksForBytes() && allocation.sizeBytes > kSmallBufferBytes)) {
    return "digestOnly";
  }
  if (context.coverage.buffers().keptBytes() + allocation.sizeBytes > budgetBytes) {
    return settings.asksForBytes() ? "overBudget" : "digestOnly";
  }
  return nullptr;
}

void Buffers::add(Context& context, const Allocation& allocation, const char* whyNoBytes) {
  Journal& journal = recording_.journal();
  const RegionPtr bytes = newRegion(journal.newId<RegionId>(), context, allocation);
  const RegionPtr digest = bytes->digest = newRegion(journal.newId<RegionId>(), context, allocation);
  digest->isDigest = true;
  // Reading managed memory moves its pages.
  const char* whyNoDigest = !isReadable(context, allocation)                          ? "unreadable"
                            : bytes->managed && !recording_.settings().asksForBytes() ? "managed"
                            : allocation.isAttached && context.locksManagedMemory     ? "attached"
                            : !shadows_.provide(*digest)                              ? "noMemory"
                                                                                      : nullptr;
  whyNoBytes = whyNoDigest != nullptr ? whyNoDigest : whyNoBytes;
  whyNoBytes = whyNoBytes == nullptr && !shadows_.provide(*bytes) ? "noMemory" : whyNoBytes;

  auto lock = recording_.lock();
  // Another thread may have freed it meanwhile.
  Allocation* current = tables_.allocations.reachedBy(allocation.address);
  if (current == nullptr || current->id != allocation.id) {
    lock.unlock();
    for (const RegionPtr& region : {bytes, digest}) {
      context.snapshotter->heap().release(region->shadow);
      context.snapshotter->heap().releaseWords(region->guard);
    }
    return;
  }
  const bool isBlock = allocation.kind == wire::AllocKind::Block;
  if (isBlock) {
    tables_.blocks.announce(*current);
  }
  const auto entity = [&](const char* kind) {
    return newEntity("region")
        .field("kind", kind)
        .field("allocation", allocation.id)
        .field("isBlock", isBlock ? std::optional(true) : std::nullopt);
  };
  tables_.regions.add(bytes, entity("buffer").field("digest", digest->id), whyNoBytes);
  tables_.regions.add(digest, entity("digest").field("buffer", bytes->id), whyNoDigest);
  if (std::ranges::any_of(tables_.allocations.allIn(allocation.address, allocation.sizeBytes), &Allocation::shared)) {
    tables_.share({&current, 1});
  }
  // Only now, so that another thread that meets the pointer waits until the regions exist.
  current->buffer = bytes;
  if (isBlock) {
    tables_.blocks.adopt(*current);
  }
  ++count_;
  chooseDepth(context, recording_.countLaunches(0), false);
}

void Buffers::addAll(Context& context, std::span<const std::uint64_t> addresses) {
  if (addresses.empty() || !context.snapshotter) {
    return;
  }
  if (count_ >= kMaxBuffers) {
    recording_.notify("tooManyBuffers", "The program has had 250,000 buffers, so later allocations have no values.");
    return;
  }
  const auto setup = setupLock_.take();
  const ContextScope scope(context.handle);
  const RelaxedCapture relaxed;
  for (const std::uint64_t address : setup ? addresses : std::span<const std::uint64_t>()) {
    auto lock = recording_.lock();
    if (Allocation* found = tables_.allocations.reachedBy(address); found != nullptr && needsBuffer(context, *found)) {
      // A block gets an id only once it is needed.
      found->id = found->id != AllocationId::None ? found->id : recording_.journal().newId<AllocationId>();
      const Allocation allocation = *found;
      const char* reason = whyNoBytes(context, allocation);
      lock.unlock();
      add(context, allocation, reason);
    }
  }
}

// A buffer is numbered by its first use, and takes its name and its type from the first that can tell them.
// The caller holds the lock.
void Buffers::noteUse(const Kernel& kernel, const Reached& reached) {
  constexpr unsigned kAny = 1;
  constexpr unsigned kArgument = 2;
  constexpr unsigned kStart = 4;
  constexpr unsigned kTyped = 8;
  const auto& [allocation, pointee, offsetBytes, address] = reached;
  const bool isStart = offsetBytes && address == allocation->address;
  const unsigned kinds = kAny | (offsetBytes ? kArgument : 0) | (isStart ? kStart : 0) |
                         (pointee.element != wire::Element::AssumedF32 ? kTyped : 0);
  const unsigned news = kinds & ~std::exchange(allocation->toldUses, allocation->toldUses | kinds);
  if ((news & kTyped) != 0 && allocation->buffer->digest->element == wire::Element::AssumedF32) {
    allocation->buffer->digest->element = pointee.element;
  }
  if (news != 0) {
    JsonWriter entity = newEntity("bufferUse");
    entity.field("buffer", allocation->buffer->id).field("kernel", kernel.id);
    recording_.journal().writeEntity(entity.field("offsetBytes", offsetBytes).field("isStart", isStart));
  }
}

Reach Buffers::reachOf(Context& context, const Kernel& kernel, ByteSpan arguments, const adapters::Call* call,
                       std::vector<GivenTensor>* tensors) {
  if (!recording_.settings().followsBuffers()) {
    return {};
  }
  auto lock = recording_.lock();
  noteTensorsOf(call, tables_.blocks);
  std::vector<Reached> all = findReached(kernel, arguments, tables_.allocations, tables_.storedPointers);
  if (all.empty()) {
    return {};
  }
  const bool followsSymbols = kernel.module && kernel.module->holdsPointers;
  std::vector<std::uint64_t> unknown;
  for (const auto& [allocation, pointee, offsetBytes, address] : all) {
    if ((kernel.followsArguments || (followsSymbols && !offsetBytes)) && needsBuffer(context, *allocation)) {
      unknown.push_back(allocation->address);
    }
  }
  if (!unknown.empty()) {
    lock.unlock();
    addAll(context, unknown);
    lock.lock();
    all = findReached(kernel, arguments, tables_.allocations, tables_.storedPointers);
  }
  if (tensors != nullptr) {
    *tensors = matchTensors(call, kernel, all, tables_.blocks.layouts());
  }
  Reach reach;
  for (std::vector<RegionPtr>* buffers : {&reach.written, &reach.read, &reach.beside}) {
    buffers->reserve(all.size());
  }
  for (const Reached& reached : all) {
    if (const RegionPtr& buffer = reached.allocation->buffer) {
      noteUse(kernel, reached);
      (reached.pointee.isConst ? reach.read : reach.written).push_back(buffer);
      if (reached.pointee.isConst) {
        continue;
      }
      for (const Allocation* next : tables_.allocations.beside(*reached.allocation)) {
        if (next != nullptr && next->buffer) {
          reach.beside.push_back(next->buffer);
        }
      }
    }
  }
  return reach;
}

void Buffers::noteUploadedPointers(const Transfer& transfer) {
  const std::uint64_t skippedBytes = -transfer.destination.address % 8;
  if (transfer.sizeBytes < skippedBytes + 8) {
    return;
  }
  const std::uint64_t destination = transfer.destination.address + skippedBytes;
  const std::string bytes =
      peekBytes(transfer.source.address + skippedBytes, std::min(transfer.sizeBytes - skippedBytes, kMaxScannedBytes));
  const auto lock = recording_.lock();
  const RegionPtr region = tables_.regions.firstIn(destination, 1);
  const ModulePtr module = region ? region->module.lock() : nullptr;
  tables_.allocations.forEachPointerIn(std::as_bytes(std::span(bytes)),
                                       [&](std::size_t offsetBytes, std::uint64_t pointer, const Allocation&) {
                                         tables_.storedPointers.add(destination + offsetBytes, pointer);
                                         if (module) {
                                           module->holdsPointers = true;
                                         }
                                       });
}

void Buffers::followTransfer(Context& context, const Transfer& transfer) {
  const Settings& settings = recording_.settings();
  if (!settings.followsBuffers()) {
    return;
  }
  const auto& [destination, source, sizeBytes, elementBytes, value] = transfer;
  const adapters::Call* call = FrameworkCalls::current(false);
  auto lock = recording_.lock();
  noteTensorsOf(call, tables_.blocks);
  std::vector<std::uint64_t> unknown;
  for (const Transfer::End& end : {destination, source}) {
    const bool isFollowed = end.kind == wire::MemoryKind::Device && settings.bufferKernels.included.empty();
    Allocation* allocation = isFollowed ? tables_.allocations.reachedBy(end.address) : nullptr;
    if (allocation != nullptr && needsBuffer(context, *allocation)) {
      unknown.push_back(end.address);
    }
    if (allocation != nullptr) {
      allocation->block.isNew = false;
    }
  }
  const bool landsWhole = destination.kind == wire::MemoryKind::Device && destination.spanBytes == sizeBytes;
  if (landsWhole && source.kind == wire::MemoryKind::Device && source.spanBytes == sizeBytes) {
    tables_.storedPointers.copy(destination.address, source.address, sizeBytes);
  } else if (landsWhole && destination.address != 0) {
    tables_.storedPointers.removeIn(destination.address, sizeBytes);
  }
  const bool isUpload = landsWhole && source.kind == wire::MemoryKind::Host && !tables_.isManaged(source.address);
  lock.unlock();
  addAll(context, unknown);
  if (isUpload) {
    noteUploadedPointers(transfer);
  }
}

} // namespace symscope::agent
