// Ties the cubins that CUPTI reports, which come without a handle, to the modules that calls name.
#pragma once

#include <thread>

#include "agent/link/json.h"
#include "agent/state/context.h"
#include "binary/cubin.h"

namespace symscope::agent {

// What is kept of a loaded cubin until its module's handle turns up.
struct UnboundCubin {
  struct Variable {
    std::string name;
    binary::Space space;
    std::uint64_t sizeBytes;
    bool hidden;
  };

  static constexpr std::uint32_t kLoadedEarlier = UINT32_MAX;

  std::uint32_t cuptiId = 0;
  std::uint32_t sm = 0;
  std::uint64_t sizeBytes = 0;
  std::thread::id loadedBy;
  std::vector<Variable> variables;
  std::vector<std::size_t> kernelNameHashes; // sorted
  std::vector<std::byte> bytes;              // empty if too large to keep
};

// Where a module or library was loaded from.
struct CodeOrigin {
  std::uint64_t address = 0;
  std::string path;
};

struct ModuleClues {
  CUlibrary library = nullptr;
  CodeOrigin origin;
  std::string_view kernelName;
};

// Empty for the agent's own. Throws FormatError.
std::optional<UnboundCubin> readCubin(std::uint32_t cuptiId, binary::Bytes bytes);
Json describeVariable(const UnboundCubin::Variable& variable, std::uint32_t id);
std::optional<std::uint64_t> addressInModule(CUmodule module, const UnboundCubin::Variable& variable);
// For a module that has been announced. Call under the set-up lock.
void addSymbolAt(Context& context, const ModulePtr& module, const UnboundCubin::Variable& variable, std::uint32_t id,
                 std::uint64_t address);

// From CUPTI's resource callbacks, so these two make no CUDA call.
void noteCubinLoaded(CUcontext context, std::uint32_t cuptiId, binary::Bytes bytes);
void noteCubinUnloading(CUcontext context, std::uint32_t cuptiId);

// Lists the module's symbols on first sight. Null if no reported cubin fits it.
ModulePtr moduleFor(Context& context, CUmodule handle, const ModuleClues& clues);

// Call before the program's own unload.
void unloadModules(const std::function<bool(const Module&)>& isUnloading);

} // namespace symscope::agent
