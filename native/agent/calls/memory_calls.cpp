#include "agent/calls/call.h"
#include "agent/state/retirement.h"

namespace symscope::agent {
namespace {

using wire::AllocKind;

// A program that allocates in its inner loop should not pay for a stack walk each time.
constexpr std::uint64_t kCallsWithSite = 20000;

std::uint32_t siteOfCall() {
  static std::atomic<std::uint64_t> calls = 0;
  return calls++ < kCallsWithSite ? agent().host.currentSite() : 0;
}

wire::Op describe(wire::OpKind kind, const Allocation& allocation, const std::optional<Stream>& stream) {
  wire::Op op{.kind = kind,
              .flags = stream ? wire::op_flag::kStreamOrdered : 0,
              .context = allocation.context != nullptr ? allocation.context->id : 0,
              .stream = stream ? stream->id : 0,
              .subject = allocation.id,
              .site = siteOfCall()};
  setDetail64(op, 0, allocation.address);
  setDetail64(op, 2, allocation.sizeBytes);
  op.detail[4] = static_cast<std::uint32_t>(allocation.kind);
  return op;
}

void recordAllocation(const Call& call, std::uint64_t address, std::uint64_t sizeBytes, AllocKind kind,
                      std::uint64_t pitch = 0) {
  if (sizeBytes == 0) {
    return;
  }
  Agent& self = agent();
  Context* context = call.stream ? call.stream->context : contextFor(call.data->context);
  const Allocation allocation{self.journal.newId(), context, address, sizeBytes, kind};
  wire::Op op = describe(wire::OpKind::Alloc, allocation, call.stream);
  op.detail[5] = static_cast<std::uint32_t>(pitch);
  const std::lock_guard guard(self.lock);
  self.memory.addAllocation(allocation);
  self.journal.writeOp(op);
}

// This happens on entry: by the exit another thread may have been given the same address.
bool recordFree(Call& call, std::uint64_t address, std::uint64_t sizeBytes, bool wholeRange) {
  Agent& self = agent();
  Allocation freed;
  RegionPtr region;
  {
    const std::lock_guard guard(self.lock);
    const Allocation* allocation = self.memory.allocationIn(address, sizeBytes);
    if (allocation == nullptr || (!wholeRange && allocation->address != address)) {
      return false;
    }
    freed = *allocation;
    self.memory.removeAllocation(freed);
    region = self.memory.regionIn(freed.address, freed.sizeBytes);
    if (region && region->shadow != 0) {
      region->context->bufferBytes -= region->sizeBytes;
    }
  }
  if (region) {
    retireRegions(*region->context, {region}, call.stream ? &*call.stream : nullptr);
  }
  wire::Op op = describe(wire::OpKind::Free, freed, call.stream);
  const bool waitsForContext = !call.stream && freed.kind != AllocKind::Pooled && freed.kind != AllocKind::Mapped;
  op.flags |= waitsForContext ? wire::op_flag::kHostWaits : 0;
  const std::lock_guard guard(self.lock);
  call.op = self.journal.writeOp(op);
  if (waitsForContext && freed.context != nullptr) {
    freed.context->coverage.noteOrdering();
  }
  return true;
}

template <typename Parameters, AllocKind Kind>
void onAllocate(Call& call) {
  const auto given = call.parameters<Parameters>();
  if constexpr (requires { given.hStream; }) {
    // In a capture this makes a graph node, and the memory exists only during replays.
    if (!(call.stream = call.runningStream(given.hStream))) {
      return;
    }
  }
  call.describeArguments = [given](Json& arguments) { arguments.set("sizeBytes", given.bytesize); };
  call.onSuccess = [&call, given] {
    if constexpr (requires { given.dptr; }) {
      recordAllocation(call, *given.dptr, given.bytesize, Kind);
    } else if constexpr (requires { given.pp; }) {
      recordAllocation(call, addressOf(*given.pp), given.bytesize, Kind);
    } else {
      recordAllocation(call, addressOf(given.p), given.bytesize, Kind);
    }
  };
}

void onAllocatePitched(Call& call) {
  call.onSuccess = [&call, given = call.parameters<cuMemAllocPitch_v2_params>()] {
    recordAllocation(call, *given.dptr, *given.pPitch * given.Height, AllocKind::Pitched, *given.pPitch);
  };
}

void onMap(Call& call) {
  call.onSuccess = [&call, given = call.parameters<cuMemMap_params>()] {
    recordAllocation(call, given.ptr, given.size, AllocKind::Mapped);
  };
}

void onUnmap(Call& call) {
  const auto& given = call.parameters<cuMemUnmap_params>();
  while (given.size != 0 && recordFree(call, given.ptr, given.size, true)) {
  }
}

void onFree(Call& call) { recordFree(call, call.parameters<cuMemFree_v2_params>().dptr, 1, false); }

void onFreeOnStream(Call& call) {
  const auto& given = call.parameters<cuMemFreeAsync_params>();
  call.stream = call.runningStream(given.hStream);
  recordFree(call, given.dptr, 1, false);
}

template <typename Parameters>
void onFreeHost(Call& call) {
  recordFree(call, addressOf(call.parameters<Parameters>().p), 1, false);
}

} // namespace

Handlers memoryHandlers() {
  return {{"cuMemAlloc_v2", onAllocate<cuMemAlloc_v2_params, AllocKind::Device>},
          {"cuMemAllocManaged", onAllocate<cuMemAllocManaged_params, AllocKind::Managed>},
          {"cuMemAllocAsync", onAllocate<cuMemAllocAsync_params, AllocKind::Pooled>},
          {"cuMemAllocFromPoolAsync", onAllocate<cuMemAllocFromPoolAsync_params, AllocKind::Pooled>},
          {"cuMemHostAlloc", onAllocate<cuMemHostAlloc_params, AllocKind::PinnedHost>},
          {"cuMemAllocHost_v2", onAllocate<cuMemAllocHost_v2_params, AllocKind::PinnedHost>},
          {"cuMemHostRegister_v2", onAllocate<cuMemHostRegister_v2_params, AllocKind::PinnedHost>},
          {"cuMemAllocPitch_v2", onAllocatePitched},
          {"cuMemMap", onMap},
          {"cuMemUnmap", onUnmap},
          {"cuMemFree_v2", onFree},
          {"cuMemFreeAsync", onFreeOnStream},
          {"cuMemFreeHost", onFreeHost<cuMemFreeHost_params>},
          {"cuMemHostUnregister", onFreeHost<cuMemHostUnregister_params>}};
}

} // namespace symscope::agent
