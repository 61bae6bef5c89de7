// Modules that were loaded before the attach. Their symbols are listed at once, but no call gives their
// handles: each is bound when the program next uses it, and keeps the ids that it was listed under.
#pragma once

#include "agent/state/modules.h"

namespace symscope::agent {

struct EarlierModule {
  std::shared_ptr<const UnboundCubin> cubin;
  // These are 0 and empty if it has no symbols to list.
  std::uint32_t id = 0;
  std::vector<std::uint32_t> symbolIds;
  // Set once a copy has shown where one of its symbols lies. It has no handle until it is bound.
  ModulePtr partial;
  bool bound = false;
};

// The runtime call that this thread is in copies to or from a symbol.
struct SymbolCopy {
  std::uint64_t standIn = 0;
  std::uint64_t offsetBytes = 0;
  bool isUpload = false;
};
inline thread_local SymbolCopy symbolCopyInHand;

void listEarlierModules();

// Those that a module could be. Without a kernel's name, only symbols tell them apart.
std::vector<std::shared_ptr<const UnboundCubin>> earlierCubins(bool byKernel);
// The listing that a module takes over, or null. Call under the set-up lock.
const EarlierModule* claimEarlierModule(const Context& context, CUmodule handle, const UnboundCubin& cubin);

ModulePtr completePartialModule(Context& context, const EarlierModule& earlier, CUmodule handle, CUlibrary library);

// The runtime remembers addresses, so a copy to a symbol may come with no call that names its module.
void bindCopiedSymbol(Context& context, std::uint64_t destination, std::uint64_t source);

// After an attach, it may not be known which library a module is from.
bool mayBeUnloadedWith(const Module& module, CUlibrary library);

} // namespace symscope::agent
