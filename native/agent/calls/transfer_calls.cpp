#include "agent/calls/call.h"
#include "agent/state/buffers.h"
#include "agent/state/transfer.h"

namespace symscope::agent {
namespace {

using wire::MemoryKind;

// For a transfer that gets no snapshots of its own. The caller holds the agent's lock.
std::uint64_t recordPlain(const Stream& stream, DescribedTransfer& described, std::uint32_t correlation) {
  Agent& self = agent();
  wire::Op& op = described.op;
  op.context = stream.context->id;
  op.stream = stream.id;
  if (const RegionPtr& region = described.written; region && region->shadow != 0 && !region->retired) {
    Coverage& coverage = region->context->coverage;
    coverage.noteUnplannedWork(stream.id);
    op.context = region->context->id;
    op.flags |= wire::op_flag::kUnobserved;
    op.set = coverage.setOf({region})->id;
  }
  const std::uint64_t id = self.journal.writeOp(op);
  if (id != 0 && correlation != 0) {
    self.timings.expect(correlation, id, op.kind);
  }
  return id;
}

DescribedTransfer prepare(const Stream& stream, Transfer& transfer) {
  bindCopiedSymbol(*stream.context, transfer.destination.address, transfer.source.address);
  DescribedTransfer described = describeTransfer(transfer);
  if (agent().settings().buffers && transfer.source.kind == MemoryKind::Host) {
    followUpload(*stream.context, transfer.destination.address, transfer.source.address, transfer.sizeBytes);
  }
  StandIns& standIns = agent().standIns;
  standIns.learnGiven(described.written);
  const bool isOfInterest = described.touchesRegion || standIns.holds(transfer.destination.address) ||
                            standIns.holds(transfer.source.address);
  described.op.site = isOfInterest ? agent().host.currentSite() : 0;
  return described;
}

// `handle` is empty for a call that takes no stream.
void recordTransfer(Call& call, Transfer transfer, std::optional<CUstream> handle) {
  call.describeArguments = [transfer](Json& arguments) {
    arguments.set("destination", Address{transfer.destination.address}).set("sizeBytes", transfer.sizeBytes);
    if (transfer.memsetElementBytes == 0) {
      arguments.set("source", Address{transfer.source.address});
    }
  };
  call.stream = call.runningStream(handle.value_or(nullptr));
  if (!call.stream || transfer.sizeBytes == 0) {
    return;
  }
  const Stream& stream = *call.stream;
  DescribedTransfer described = prepare(stream, transfer);
  const bool involvesHost = transfer.destination.kind == MemoryKind::Host || transfer.source.kind == MemoryKind::Host;
  call.hostWaits = described.toPageableMemory || (!handle && involvesHost);
  described.op.flags |= call.hostWaits ? wire::op_flag::kHostWaits : 0;

  if (const RegionPtr& region = described.written; region && region->context == stream.context) {
    call.turn.emplace();
    call.work.emplace(stream, described.op, ByteSpan{}, call.data->correlationId,
                      [&](Coverage& coverage) { return coverage.planWrite(*region, stream.id); });
    return;
  }
  const std::lock_guard guard(agent().lock);
  call.op = recordPlain(stream, described, call.data->correlationId);
  if (call.hostWaits) {
    call.onSuccess = [context = stream.context, id = stream.id, serial = stream.context->coverage.serial()] {
      const std::lock_guard exitGuard(agent().lock);
      context->coverage.noteStreamDone(id, serial);
    };
  }
}

// Nothing can be queued between the parts of a batch, so a checkpoint follows the whole.
void recordBatch(Call& call, CUstream handle, std::vector<Transfer> transfers) {
  const std::optional<Stream> stream = call.runningStream(handle);
  bool wroteRegion = false;
  for (Transfer& transfer : stream ? std::span(transfers) : std::span<Transfer>()) {
    DescribedTransfer described = prepare(*stream, transfer);
    wroteRegion |= described.written != nullptr;
    const std::lock_guard guard(agent().lock);
    recordPlain(*stream, described, 0);
  }
  if (wroteRegion) {
    call.onSuccess = [stream] { takeCheckpoint(*stream, wire::CheckpointReason::AfterBatch); };
  }
}

template <typename Parameters>
std::optional<CUstream> streamOf(const Parameters& given) {
  if constexpr (requires { given.hStream; }) {
    return given.hStream;
  } else {
    return std::nullopt;
  }
}

template <typename Parameters>
Transfer::End destinationOf(const Parameters& given) {
  if constexpr (requires { given.dstDevice; }) {
    return {given.dstDevice, MemoryKind::Device};
  } else if constexpr (requires { given.dstHost; }) {
    return {addressOf(given.dstHost), MemoryKind::Host};
  } else {
    return {given.dst};
  }
}

template <typename Parameters>
Transfer::End sourceOf(const Parameters& given) {
  if constexpr (requires { given.srcDevice; }) {
    return {given.srcDevice, MemoryKind::Device};
  } else if constexpr (requires { given.srcHost; }) {
    return {addressOf(given.srcHost), MemoryKind::Host};
  } else if constexpr (requires { given.srcArray; }) {
    return {0, MemoryKind::Array};
  } else {
    return {given.src};
  }
}

template <typename Parameters>
void onCopy(Call& call) {
  const auto& given = call.parameters<Parameters>();
  recordTransfer(call, Transfer::copy(destinationOf(given), sourceOf(given), given.ByteCount), streamOf(given));
}

template <typename Parameters>
void onShapedCopy(Call& call) {
  if (const auto& given = call.parameters<Parameters>(); given.pCopy != nullptr) {
    recordTransfer(call, Transfer::of(*given.pCopy), streamOf(given));
  }
}

template <typename Parameters>
auto memsetValueOf(const Parameters& given) {
  if constexpr (requires { given.uc; }) {
    return given.uc;
  } else if constexpr (requires { given.us; }) {
    return given.us;
  } else {
    return given.ui;
  }
}

template <typename Parameters>
void onMemset(Call& call) {
  const auto& given = call.parameters<Parameters>();
  const auto value = memsetValueOf(given);
  if constexpr (requires { given.N; }) {
    recordTransfer(call, Transfer::memset(given.dstDevice, value, sizeof value, given.N), streamOf(given));
  } else {
    recordTransfer(call,
                   Transfer::memset(given.dstDevice, value, sizeof value, given.Width, given.Height, given.dstPitch),
                   streamOf(given));
  }
}

template <typename Parameters>
void onWriteValue(Call& call) {
  const auto& given = call.parameters<Parameters>();
  recordTransfer(call, Transfer::memset(given.addr, given.value, sizeof given.value, 1), given.stream);
}

void onMemoryOperations(Call& call) {
  const auto& given = call.parameters<cuStreamBatchMemOp_v2_params>();
  std::vector<Transfer> transfers;
  for (const auto& operation : std::span(given.paramArray, given.paramArray != nullptr ? given.count : 0)) {
    if (operation.operation == CU_STREAM_MEM_OP_WRITE_VALUE_32) {
      transfers.push_back(Transfer::memset(operation.writeValue.address, operation.writeValue.value, 4, 1));
    } else if (operation.operation == CU_STREAM_MEM_OP_WRITE_VALUE_64) {
      transfers.push_back(Transfer::memset(operation.writeValue.address, operation.writeValue.value64, 8, 1));
    }
  }
  recordBatch(call, given.stream, std::move(transfers));
}

#if CUDA_VERSION >= 13000
template <typename Parameters>
void onCopyBatch(Call& call) {
  const auto& given = call.parameters<Parameters>();
  std::vector<Transfer> transfers;
  for (std::size_t index = 0; given.dsts && given.srcs && given.sizes && index < given.count; ++index) {
    transfers.push_back(Transfer::copy({given.dsts[index]}, {given.srcs[index]}, given.sizes[index]));
  }
  recordBatch(call, given.hStream, std::move(transfers));
}
#endif

} // namespace

// NOLINTBEGIN(bugprone-macro-parentheses): a template's name takes none
#define SYMSCOPE_ON(handler, name)                                                                                     \
  { #name, handler < name##_params> }
// NOLINTEND(bugprone-macro-parentheses)

Handlers transferHandlers() {
  return {
    SYMSCOPE_ON(onCopy, cuMemcpy), SYMSCOPE_ON(onCopy, cuMemcpyAsync), SYMSCOPE_ON(onCopy, cuMemcpyHtoD_v2),
        SYMSCOPE_ON(onCopy, cuMemcpyHtoDAsync_v2), SYMSCOPE_ON(onCopy, cuMemcpyDtoH_v2),
        SYMSCOPE_ON(onCopy, cuMemcpyDtoHAsync_v2), SYMSCOPE_ON(onCopy, cuMemcpyDtoD_v2),
        SYMSCOPE_ON(onCopy, cuMemcpyDtoDAsync_v2), SYMSCOPE_ON(onCopy, cuMemcpyAtoD_v2),
        SYMSCOPE_ON(onCopy, cuMemcpyPeer), SYMSCOPE_ON(onCopy, cuMemcpyPeerAsync),
        SYMSCOPE_ON(onShapedCopy, cuMemcpy2D_v2), SYMSCOPE_ON(onShapedCopy, cuMemcpy2DUnaligned_v2),
        SYMSCOPE_ON(onShapedCopy, cuMemcpy2DAsync_v2), SYMSCOPE_ON(onShapedCopy, cuMemcpy3D_v2),
        SYMSCOPE_ON(onShapedCopy, cuMemcpy3DAsync_v2), SYMSCOPE_ON(onShapedCopy, cuMemcpy3DPeer),
        SYMSCOPE_ON(onShapedCopy, cuMemcpy3DPeerAsync), SYMSCOPE_ON(onMemset, cuMemsetD8_v2),
        SYMSCOPE_ON(onMemset, cuMemsetD16_v2), SYMSCOPE_ON(onMemset, cuMemsetD32_v2),
        SYMSCOPE_ON(onMemset, cuMemsetD8Async), SYMSCOPE_ON(onMemset, cuMemsetD16Async),
        SYMSCOPE_ON(onMemset, cuMemsetD32Async), SYMSCOPE_ON(onMemset, cuMemsetD2D8_v2),
        SYMSCOPE_ON(onMemset, cuMemsetD2D16_v2), SYMSCOPE_ON(onMemset, cuMemsetD2D32_v2),
        SYMSCOPE_ON(onMemset, cuMemsetD2D8Async), SYMSCOPE_ON(onMemset, cuMemsetD2D16Async),
        SYMSCOPE_ON(onMemset, cuMemsetD2D32Async), SYMSCOPE_ON(onWriteValue, cuStreamWriteValue32_v2),
        SYMSCOPE_ON(onWriteValue, cuStreamWriteValue64_v2), {"cuStreamBatchMemOp_v2", onMemoryOperations},
#if CUDA_VERSION >= 13000
        SYMSCOPE_ON(onCopyBatch, cuMemcpyBatchAsync), SYMSCOPE_ON(onCopyBatch, cuMemcpyBatchAsync_v2),
#endif
  };
}

} // namespace symscope::agent
