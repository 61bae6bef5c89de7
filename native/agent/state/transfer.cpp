#include "agent/state/transfer.h"

#include "agent/agent.h"

namespace symscope::agent {
namespace {

using wire::MemoryKind;

struct Box {
  std::uint64_t widthBytes;
  std::uint64_t height;
  std::uint64_t depth;
};

struct Layout {
  CUmemorytype type;
  const void* host;
  CUdeviceptr device;
  std::uint64_t xBytes;
  std::uint64_t y;
  std::uint64_t pitch;
  std::uint64_t z = 0;
  std::uint64_t rowsPerSlice = 0;
};

Transfer::End endOf(const Layout& layout, const Box& box) {
  if (layout.type == CU_MEMORYTYPE_ARRAY || box.height == 0 || box.depth == 0) {
    return {.kind = MemoryKind::Array};
  }
  const std::uint64_t slicePitch = layout.pitch * layout.rowsPerSlice;
  const bool onHost = layout.type == CU_MEMORYTYPE_HOST;
  const std::uint64_t base = onHost ? addressOf(layout.host) : layout.device;
  const MemoryKind deviceKind = layout.type == CU_MEMORYTYPE_DEVICE ? MemoryKind::Device : MemoryKind::Unknown;
  return {base + layout.xBytes + layout.y * layout.pitch + layout.z * slicePitch,
          onHost ? MemoryKind::Host : deviceKind,
          (box.depth - 1) * slicePitch + (box.height - 1) * layout.pitch + box.widthBytes};
}

template <typename Copy>
Transfer ofVolume(const Copy& copy) {
  const Box box{copy.WidthInBytes, copy.Height, copy.Depth};
  return {endOf({copy.dstMemoryType, copy.dstHost, copy.dstDevice, copy.dstXInBytes, copy.dstY, copy.dstPitch,
                 copy.dstZ, copy.dstHeight},
                box),
          endOf({copy.srcMemoryType, copy.srcHost, copy.srcDevice, copy.srcXInBytes, copy.srcY, copy.srcPitch,
                 copy.srcZ, copy.srcHeight},
                box),
          box.widthBytes * box.height * box.depth};
}

// 0 for memory that CUDA does not know, which is pageable host memory.
unsigned memoryTypeAt(std::uint64_t address) {
  CUpointer_attribute attribute = CU_POINTER_ATTRIBUTE_MEMORY_TYPE;
  unsigned type = 0;
  void* result = &type;
  driver.pointerGetAttributes(1, &attribute, &result, address);
  return type;
}

} // namespace

Transfer Transfer::copy(End destination, End source, std::uint64_t sizeBytes) {
  destination.spanBytes = source.spanBytes = sizeBytes;
  return {destination, source, sizeBytes};
}

Transfer Transfer::memset(std::uint64_t address, std::uint64_t value, std::uint32_t elementBytes, std::uint64_t width,
                          std::uint64_t height, std::uint64_t pitch) {
  const std::uint64_t rowBytes = width * elementBytes;
  return {.destination = {address, MemoryKind::Device, height == 0 ? 0 : (height - 1) * pitch + rowBytes},
          .sizeBytes = rowBytes * height,
          .memsetElementBytes = elementBytes,
          .memsetValue = value};
}

Transfer Transfer::of(const CUDA_MEMCPY2D& copy) {
  const Box box{copy.WidthInBytes, copy.Height, 1};
  return {endOf({copy.dstMemoryType, copy.dstHost, copy.dstDevice, copy.dstXInBytes, copy.dstY, copy.dstPitch}, box),
          endOf({copy.srcMemoryType, copy.srcHost, copy.srcDevice, copy.srcXInBytes, copy.srcY, copy.srcPitch}, box),
          box.widthBytes * box.height};
}

Transfer Transfer::of(const CUDA_MEMCPY3D& copy) { return ofVolume(copy); }
Transfer Transfer::of(const CUDA_MEMCPY3D_PEER& copy) { return ofVolume(copy); }

DescribedTransfer describeTransfer(Transfer& transfer) {
  const bool isMemset = transfer.memsetElementBytes != 0;
  DescribedTransfer result;
  RegionPtr read;
  {
    const std::lock_guard guard(agent().lock);
    const auto regionAt = [](const Transfer::End& end) {
      return end.spanBytes != 0 ? agent().memory.regionIn(end.address, end.spanBytes) : nullptr;
    };
    result.written = regionAt(transfer.destination);
    read = regionAt(transfer.source);
  }
  for (Transfer::End* end : {&transfer.destination, &transfer.source}) {
    if (end->kind == MemoryKind::Unknown && !isMemset) {
      end->kind = memoryTypeAt(end->address) == CU_MEMORYTYPE_DEVICE ? MemoryKind::Device : MemoryKind::Host;
    }
  }
  result.touchesRegion = result.written || read;
  result.toPageableMemory =
      transfer.destination.kind == MemoryKind::Host && memoryTypeAt(transfer.destination.address) == 0;

  wire::Op& op = result.op;
  op = {.kind = isMemset ? wire::OpKind::Memset : wire::OpKind::Copy};
  op.flags = result.written ? wire::op_flag::kWritesSubject : 0;
  op.subject = result.written ? result.written->id : read ? read->id : 0;
  setDetail64(op, 0, transfer.destination.address);
  setDetail64(op, 2, isMemset ? transfer.memsetValue : transfer.source.address);
  setDetail64(op, 4, transfer.sizeBytes);
  op.detail[6] = isMemset ? transfer.memsetElementBytes : static_cast<std::uint32_t>(transfer.destination.kind);
  op.detail[7] = static_cast<std::uint32_t>(transfer.source.kind);
  op.detail[8] = read ? read->id : 0;
  return result;
}

} // namespace symscope::agent
