// A copy or memset, whichever call or graph node asked for it.
#pragma once

#include "agent/cuda/driver.h"
#include "agent/state/region.h"
#include "wire/records.h"

namespace symscope::agent {

struct Transfer {
  struct End {
    std::uint64_t address = 0;
    wire::MemoryKind kind = wire::MemoryKind::Unknown;
    std::uint64_t spanBytes = 0; // with the gaps between rows
  };

  End destination;
  End source;
  std::uint64_t sizeBytes = 0;
  std::uint32_t memsetElementBytes = 0; // 0 for a copy
  std::uint64_t memsetValue = 0;

  static Transfer copy(End destination, End source, std::uint64_t sizeBytes);
  static Transfer memset(std::uint64_t address, std::uint64_t value, std::uint32_t elementBytes, std::uint64_t width,
                         std::uint64_t height = 1, std::uint64_t pitch = 0);
  static Transfer of(const CUDA_MEMCPY2D& copy);
  static Transfer of(const CUDA_MEMCPY3D& copy);
  static Transfer of(const CUDA_MEMCPY3D_PEER& copy);
};

struct DescribedTransfer {
  wire::Op op;
  RegionPtr written;
  bool touchesRegion = false;
  bool toPageableMemory = false;
};

// Also settles each end's kind. Call it without the agent's lock.
DescribedTransfer describeTransfer(Transfer& transfer);

} // namespace symscope::agent
