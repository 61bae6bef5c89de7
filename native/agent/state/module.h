#pragma once

#include <array>
#include <string>

#include "agent/base/handles.h"
#include "agent/state/region.h"
#include "agent/state/signature.h"
#include "agent/state/sm_room.h"
#include "wire/op_details.h"

namespace symscope::agent {

class HeldCode;

struct Module {
  ModuleId id{};
  std::uint32_t cuptiId = 0;
  CUmodule handle = nullptr;
  CUlibrary library = nullptr;
  std::vector<RegionPtr> regions;
  CachedSet all;
  CachedSet writable;
  // The host has copied a pointer into one of its symbols.
  bool holdsPointers = false;
  // Loaded before an attach, and known so far only through copies to its symbols.
  bool partial = false;
  // Null once the capture has its code, or if it never will.
  std::shared_ptr<HeldCode> heldCode;
};
using ModulePtr = std::shared_ptr<Module>;

// What the program can set for a kernel apart from its launches. These are the driver's defaults.
struct KernelSettings {
  int carveoutPercent = -1;
  std::array<int, 3> cluster{};
  std::size_t stackBytes = 1024;

  bool operator==(const KernelSettings&) const = default;
};

struct Kernel {
  struct Parameter {
    std::size_t offsetBytes;
    std::size_t sizeBytes;
    Pointee pointee{};
  };

  KernelId id{};
  // Its CUfunction.
  void* function = nullptr;
  std::string name;
  std::size_t nameHash = 0;
  ModulePtr module; // null if its cubin was never seen
  std::vector<Parameter> parameters;
  std::size_t parameterBytes = 0;
  std::uint32_t registers = 0;
  std::uint32_t staticSharedBytes = 0;
  // Of as many as a framework has declared.
  std::vector<std::string> parameterNames;
  // As the capture last had them.
  KernelSettings settings;
  bool selected = true;
  // An allocation that it is given becomes a buffer.
  bool followsArguments = false;
  std::atomic<std::uint64_t> launches = 0;

  // Call with the recording's lock.
  [[nodiscard]] LaunchSize sizeOf(const wire::LaunchDetail& shape) const {
    const auto volume = [](const auto& sides) { return std::uint64_t{sides[0]} * sides[1] * sides[2]; };
    return {volume(shape.grid), volume(shape.block), registers, std::uint64_t{staticSharedBytes} + shape.sharedBytes,
            settings.carveoutPercent};
  }
};
using KernelPtr = std::shared_ptr<Kernel>;

} // namespace symscope::agent
