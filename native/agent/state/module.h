#pragma once

#include <cuda.h>

#include <string>

#include "agent/state/region.h"

namespace symscope::agent {

struct Module {
  std::uint32_t id = 0;
  std::uint32_t cuptiId = 0;
  CUmodule handle = nullptr;
  CUlibrary library = nullptr;
  std::vector<RegionPtr> regions;
  CachedSet all;
  CachedSet writable;
  // Loaded before an attach, and known so far only through copies to its symbols.
  bool partial = false;
};
using ModulePtr = std::shared_ptr<Module>;

struct Kernel {
  struct Parameter {
    std::size_t offsetBytes;
    std::size_t sizeBytes;
  };

  std::uint32_t id = 0;
  std::string name;
  ModulePtr module; // null if its cubin was never seen
  std::vector<Parameter> parameters;
  std::size_t parameterBytes = 0;
  bool selected = true;
  bool followsArguments = false;
  std::atomic<std::uint64_t> launches = 0;
};
using KernelPtr = std::shared_ptr<Kernel>;

} // namespace symscope::agent
