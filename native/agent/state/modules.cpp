#include "agent/state/modules.h"

#include <algorithm>

#include "agent/agent.h"
#include "agent/snapshot/kernel_abi.h"
#include "agent/state/retirement.h"

namespace symscope::agent {
namespace {

// A cubin gives the banks and references. Frameworks load gigabytes of them, mostly without symbols.
constexpr std::uint64_t kMaxCubinWithSymbolsBytes = std::uint64_t{64} << 20;
constexpr std::uint64_t kMaxPlainCubinBytes = std::uint64_t{2} << 20;
constexpr std::uint64_t kPlainCubinBudgetBytes = std::uint64_t{32} << 20;
constexpr std::size_t kMaxProbedVariables = 16;

using CubinPtr = std::shared_ptr<const UnboundCubin>;

std::size_t hashOfName(std::string_view name) { return std::hash<std::string_view>{}(name); }

// Empty if the cubin cannot be the module's; otherwise larger is likelier.
std::optional<std::tuple<bool, std::size_t, bool>> fitOf(const UnboundCubin& cubin, CUmodule module,
                                                         unsigned functionCount, std::string_view kernelName) {
  if (!kernelName.empty() && !std::ranges::binary_search(cubin.kernelNameHashes, hashOfName(kernelName))) {
    return std::nullopt;
  }
  std::size_t resolved = 0;
  for (const UnboundCubin::Variable& variable : cubin.variables) {
    if (!variable.hidden && resolved < kMaxProbedVariables) {
      if (!addressInModule(module, variable)) {
        return std::nullopt;
      }
      ++resolved;
    }
  }
  const bool sameCount = functionCount == cubin.kernelNameHashes.size();
  if (kernelName.empty() && resolved == 0 && !sameCount) {
    return std::nullopt;
  }
  return std::tuple(sameCount, resolved, cubin.loadedBy == std::this_thread::get_id());
}

CubinPtr takeCubinOf(const Context& context, CUmodule module, std::string_view kernelName) {
  Agent& self = agent();
  std::vector<CubinPtr> candidates = earlierCubins(!kernelName.empty());
  {
    const std::lock_guard guard(self.lock);
    std::ranges::copy(self.unboundCubins[context.handle], std::back_inserter(candidates));
  }
  unsigned functionCount = 0;
  driver.moduleGetFunctionCount(&functionCount, module);
  CubinPtr best;
  std::tuple<bool, std::size_t, bool> bestFit;
  // Among equals the newest wins: it was most likely loaded by the call in hand.
  for (const CubinPtr& candidate : candidates) {
    const auto fit = fitOf(*candidate, module, functionCount, kernelName);
    if (fit && (!best || *fit >= bestFit)) {
      best = candidate;
      bestFit = *fit;
    }
  }
  const std::lock_guard guard(self.lock);
  std::erase(self.unboundCubins[context.handle], best);
  return best;
}

struct SymbolRegion {
  RegionPtr region;
  const char* skipped;
};

SymbolRegion regionOfSymbol(Context& context, const ModulePtr& module, const UnboundCubin::Variable& variable,
                            std::uint32_t id, std::optional<std::uint64_t> address) {
  const Settings& settings = agent().settings();
  if (!address) {
    return {};
  }
  auto region = std::make_shared<Region>();
  region->id = id;
  region->context = &context;
  region->module = module;
  region->address = *address;
  region->sizeBytes = variable.sizeBytes;
  region->constant = variable.space == binary::Space::Constant;
  region->managed = region->exposed = variable.space == binary::Space::Managed;
  if (settings.timingsOnly || !settings.symbols.accepts(variable.name)) {
    return {region, "filtered"};
  }
  if (context.snapshotter) {
    region->shadow = context.snapshotter->heap().allocateZeroed(shadowBytesOfRegion(*address, variable.sizeBytes));
  }
  return {region, region->shadow == 0 ? "noMemory" : nullptr};
}

CodeOrigin describeOrigin(Json& entity, const ModuleClues& clues) {
  Agent& self = agent();
  CodeOrigin origin = clues.origin;
  {
    const std::lock_guard guard(self.lock);
    if (const auto found = self.libraries.find(clues.library); found != self.libraries.end()) {
      origin = found->second;
    }
  }
  if (!origin.path.empty()) {
    entity.set("path", origin.path);
  } else if (const std::optional<ImageAddress> place = self.host.locate(origin.address)) {
    entity.set("image", place->image).set("codeAddress", Address{place->linkAddress});
  }
  return origin;
}

ModulePtr bind(Context& context, CUmodule handle, const UnboundCubin& cubin, const ModuleClues& clues) {
  Agent& self = agent();
  const EarlierModule* earlier = claimEarlierModule(context, handle, cubin);
  if (earlier != nullptr && earlier->partial) {
    return completePartialModule(context, *earlier, handle, clues.library);
  }
  auto module = std::make_shared<Module>(Module{.id = earlier != nullptr ? earlier->id : self.journal.newId(),
                                                .cuptiId = cubin.cuptiId,
                                                .handle = handle,
                                                .library = clues.library});
  Json entity = Json::entity("module");
  entity.set("id", module->id).set("context", context.id).set("sm", cubin.sm).set("sizeBytes", cubin.sizeBytes);
  const CodeOrigin origin = describeOrigin(entity, clues);

  Json symbols = Json::array();
  std::vector<SymbolRegion> regions;
  std::vector<NamedRegion> named;
  for (const UnboundCubin::Variable& variable : cubin.variables) {
    const std::uint32_t id =
        earlier != nullptr ? earlier->symbolIds.at(&variable - cubin.variables.data()) : self.journal.newId();
    symbols.push(describeVariable(variable, id));
    if (!variable.hidden || self.settings().compilerSymbols) {
      if (SymbolRegion found = regionOfSymbol(context, module, variable, id, addressInModule(handle, variable));
          found.region) {
        named.push_back({found.region, variable.name});
        regions.push_back(std::move(found));
      }
    }
  }

  self.standIns.findAll(origin.address, named);

  const std::lock_guard guard(self.lock);
  if (!cubin.bytes.empty()) {
    entity.set("blob", self.journal.writeBlob(cubin.bytes));
  }
  self.journal.writeEntity(entity.set("symbols", symbols));
  for (const auto& [region, skipped] : regions) {
    self.memory.addRegion(region, Json::entity("region").set("kind", "symbol"), skipped);
    module->regions.push_back(region);
  }
  self.journal.writeOp({.kind = wire::OpKind::ModuleLoad, .context = context.id, .subject = module->id});
  return context.modules[handle] = module;
}

ModulePtr findModule(Context& context, CUmodule handle, CUlibrary library) {
  const std::lock_guard guard(agent().lock);
  const auto found = context.modules.find(handle);
  if (found == context.modules.end()) {
    return nullptr;
  }
  if (library != nullptr) {
    found->second->library = library;
  }
  return found->second;
}

// The caller holds the agent's lock.
void forgetModule(Context& context, const ModulePtr& module) {
  if (context.modules.erase(module->handle) != 0) {
    std::erase_if(context.kernels, [&](const auto& entry) { return entry.second->module == module; });
    agent().journal.writeOp({.kind = wire::OpKind::ModuleUnload, .context = context.id, .subject = module->id});
  }
}

} // namespace

std::optional<std::uint64_t> addressInModule(CUmodule module, const UnboundCubin::Variable& variable) {
  CUdeviceptr address = 0;
  std::size_t sizeBytes = 0;
  const bool found = driver.moduleGetGlobal(&address, &sizeBytes, module, variable.name.c_str()) == CUDA_SUCCESS;
  return found && sizeBytes == variable.sizeBytes ? std::optional(address) : std::nullopt;
}

Json describeVariable(const UnboundCubin::Variable& variable, std::uint32_t id) {
  return Json::object()
      .set("id", id)
      .set("name", variable.name)
      .set("space", binary::spaceName(variable.space))
      .set("sizeBytes", variable.sizeBytes)
      .set("hidden", variable.hidden);
}

void addSymbolAt(Context& context, const ModulePtr& module, const UnboundCubin::Variable& variable, std::uint32_t id,
                 std::uint64_t address) {
  const auto [region, skipped] = regionOfSymbol(context, module, variable, id, address);
  const std::lock_guard guard(agent().lock);
  agent().memory.addRegion(region, Json::entity("region").set("kind", "symbol"), skipped);
  module->regions.push_back(region);
}

std::optional<UnboundCubin> readCubin(std::uint32_t cuptiId, binary::Bytes bytes) {
  Agent& self = agent();
  UnboundCubin result{.cuptiId = cuptiId, .sizeBytes = bytes.size(), .loadedBy = std::this_thread::get_id()};
  const binary::Cubin cubin(bytes);
  result.sm = cubin.sm();
  for (const binary::CubinKernel& kernel : cubin.kernels()) {
    if (kernel.name == kRegionsKernel) {
      return std::nullopt;
    }
    result.kernelNameHashes.push_back(hashOfName(kernel.name));
  }
  for (const binary::CubinVariable& variable : cubin.variables()) {
    result.variables.push_back({std::string(variable.name), variable.space, variable.sizeBytes, variable.hidden});
  }
  std::ranges::sort(result.kernelNameHashes);

  const bool hasSymbols = !std::ranges::all_of(result.variables, &UnboundCubin::Variable::hidden);
  if (hasSymbols
          ? bytes.size() <= kMaxCubinWithSymbolsBytes
          : bytes.size() <= kMaxPlainCubinBytes && (self.plainCubinBytes += bytes.size()) <= kPlainCubinBudgetBytes) {
    const ByteSpan raw = std::as_bytes(bytes);
    result.bytes.assign(raw.begin(), raw.end());
  }
  return result;
}

void noteCubinLoaded(CUcontext context, std::uint32_t cuptiId, binary::Bytes bytes) {
  Agent& self = agent();
  try {
    if (std::optional<UnboundCubin> cubin = readCubin(cuptiId, bytes)) {
      const std::lock_guard guard(self.lock);
      self.unboundCubins[context].push_back(std::make_shared<const UnboundCubin>(std::move(*cubin)));
    }
  } catch (const binary::FormatError& error) {
    self.notify("unreadableModule", std::string("A module's symbols could not be listed: ") + error.what());
  }
}

void noteCubinUnloading(CUcontext handle, std::uint32_t cuptiId) {
  Agent& self = agent();
  const std::lock_guard guard(self.lock);
  std::erase_if(self.unboundCubins[handle], [&](const CubinPtr& cubin) { return cubin->cuptiId == cuptiId; });
  const auto found = self.contexts.find(handle);
  if (found == self.contexts.end()) {
    return;
  }
  // Handles are reused, and a kernel without a module could be this one's.
  Context& context = *found->second;
  std::erase_if(context.kernels, [](const auto& entry) { return !entry.second->module; });
  const auto loaded =
      std::ranges::find(context.modules, cuptiId, [](const auto& entry) { return entry.second->cuptiId; });
  if (loaded != context.modules.end()) {
    const ModulePtr module = loaded->second;
    for (const RegionPtr& region : module->regions) {
      self.memory.removeRegion(*region);
    }
    forgetModule(context, module);
  }
}

ModulePtr moduleFor(Context& context, CUmodule handle, const ModuleClues& clues) {
  if (ModulePtr known = findModule(context, handle, clues.library)) {
    return known;
  }
  const SetupGuard setup;
  if (ModulePtr known = findModule(context, handle, clues.library); known || !setup || !agent().recording) {
    return known;
  }
  const ContextScope scope(context.handle);
  const RelaxedCapture relaxed;
  const CubinPtr cubin = takeCubinOf(context, handle, clues.kernelName);
  return cubin ? bind(context, handle, *cubin, clues) : nullptr;
}

void unloadModules(const std::function<bool(const Module&)>& isUnloading) {
  Agent& self = agent();
  std::vector<std::pair<Context*, ModulePtr>> unloading;
  {
    const std::lock_guard guard(self.lock);
    for (const auto& [contextHandle, context] : self.contexts) {
      for (const auto& [moduleHandle, module] : context->modules) {
        if (isUnloading(*module)) {
          unloading.emplace_back(context, module);
        }
      }
    }
  }
  for (const auto& [context, module] : unloading) {
    if (!module->regions.empty()) {
      takeFinalCheckpoint(*context);
      retireRegions(*context, module->regions);
    }
    const std::lock_guard guard(self.lock);
    forgetModule(*context, module);
  }
}

} // namespace symscope::agent
