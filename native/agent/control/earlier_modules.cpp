#include "agent/control/earlier_modules.h"

#include "agent/agent.h"
#include "agent/control/cubin_scan.h"
#include "binary/names.h"

namespace symscope::agent {
namespace {

constexpr std::chrono::seconds kScanLimit{5};

using Variable = UnboundCubin::Variable;

bool hasSymbols(const UnboundCubin& cubin) { return !std::ranges::all_of(cubin.variables, &Variable::hidden); }

// The driver keeps modules of its own in the program's memory, and no call of the program's ever uses them.
bool belongsToDriver(const UnboundCubin& cubin) {
  return std::ranges::find(cubin.variables, "toolsDeviceGraphCallbacks", &Variable::name) != cubin.variables.end();
}

bool declaresTheSame(const UnboundCubin& one, const UnboundCubin& other) {
  return one.kernelNameHashes == other.kernelNameHashes &&
         std::ranges::equal(one.variables, other.variables, [](const Variable& a, const Variable& b) {
           return a.name == b.name && a.sizeBytes == b.sizeBytes;
         });
}

// The caller holds the agent's lock.
Json describe(const char* type, const EarlierModule& earlier) {
  Json entity = Json::entity(type);
  entity.set("id", earlier.id).set("sm", earlier.cubin->sm).set("sizeBytes", earlier.cubin->sizeBytes);
  Json symbols = Json::array();
  for (std::size_t index = 0; index < earlier.symbolIds.size(); ++index) {
    symbols.push(describeVariable(earlier.cubin->variables[index], earlier.symbolIds[index]));
  }
  if (!earlier.cubin->bytes.empty()) {
    entity.set("blob", agent().journal.writeBlob(earlier.cubin->bytes));
  }
  return entity.set("symbols", symbols);
}

void list(binary::Bytes bytes) {
  Agent& self = agent();
  std::optional<UnboundCubin> cubin = readCubin(UnboundCubin::kLoadedEarlier, bytes);
  if (!cubin) {
    return;
  }
  cubin->loadedBy = {};
  EarlierModule earlier{std::make_shared<const UnboundCubin>(std::move(*cubin))};
  const std::lock_guard guard(self.lock);
  const auto isTwin = [&](const EarlierModule& other) {
    return other.cubin->sizeBytes == earlier.cubin->sizeBytes && declaresTheSame(*other.cubin, *earlier.cubin) &&
           !other.cubin->kernelNameHashes.empty();
  };
  if (hasSymbols(*earlier.cubin) && !belongsToDriver(*earlier.cubin) &&
      std::ranges::none_of(self.earlierModules, isTwin)) {
    earlier.id = self.journal.newId();
    earlier.symbolIds.resize(earlier.cubin->variables.size());
    std::ranges::generate(earlier.symbolIds, [&] { return self.journal.newId(); });
    self.journal.writeEntity(describe("earlierModule", earlier).set("process", self.process));
  }
  self.earlierModules.push_back(std::move(earlier));
}

// Its symbols lie where copies have shown them to.
bool isSameInstance(const EarlierModule& earlier, const Context& context, CUmodule handle) {
  return !earlier.partial || std::ranges::all_of(earlier.partial->regions, [&](const RegionPtr& region) {
    const auto index = std::ranges::find(earlier.symbolIds, region->id) - earlier.symbolIds.begin();
    return region->context == &context && !region->retired &&
           addressInModule(handle, earlier.cubin->variables.at(index)) == region->address;
  });
}

struct SymbolPlace {
  EarlierModule* module = nullptr;
  std::size_t index = 0;
};

// Nothing rather than one of several.
SymbolPlace findUnbound(const HostVariable& standIn) {
  const std::string name = binary::displayName(standIn.name);
  std::vector<SymbolPlace> places;
  for (EarlierModule& earlier : agent().earlierModules) {
    for (std::size_t index = 0; !earlier.bound && index < earlier.symbolIds.size(); ++index) {
      const Variable& variable = earlier.cubin->variables[index];
      if (variable.sizeBytes == standIn.sizeBytes && !variable.hidden && binary::displayName(variable.name) == name) {
        places.push_back({&earlier, index});
      }
    }
  }
  return places.size() == 1 ? places.front() : SymbolPlace{};
}

// The caller holds the agent's lock.
void announcePartial(Context& context, EarlierModule& earlier) {
  Journal& journal = agent().journal;
  earlier.partial = std::make_shared<Module>(Module{.id = earlier.id, .cuptiId = UnboundCubin::kLoadedEarlier});
  // Its own address is a key that no handle of the driver's can be.
  earlier.partial->handle = reinterpret_cast<CUmodule>(earlier.partial.get());
  earlier.partial->partial = true;
  context.modules[earlier.partial->handle] = earlier.partial;
  journal.writeEntity(describe("module", earlier).set("context", context.id));
  journal.writeOp({.kind = wire::OpKind::ModuleLoad, .context = context.id, .subject = earlier.id});
}

} // namespace

void listEarlierModules() {
  Agent& self = agent();
  self.host.describeMemory(true);
  const bool complete = scanForCubins(kScanLimit, [](binary::Bytes bytes) {
    try {
      list(bytes);
    } catch (const binary::FormatError&) {
      return; // What was left of a freed one.
    }
  });
  if (!complete) {
    self.notify("scanCutShort", "The program's memory was too large to search in full, so some modules may be "
                                "missing. Record it from its start to see them all.");
  }
}

std::vector<std::shared_ptr<const UnboundCubin>> earlierCubins(bool byKernel) {
  std::vector<std::shared_ptr<const UnboundCubin>> cubins;
  const std::lock_guard guard(agent().lock);
  // Among equals the last wins, which should be one that is still waiting for its module.
  for (const bool waiting : {false, true}) {
    for (const EarlierModule& earlier : agent().earlierModules) {
      if ((earlier.id != 0 && !earlier.bound) == waiting && (byKernel || hasSymbols(*earlier.cubin))) {
        cubins.push_back(earlier.cubin);
      }
    }
  }
  return cubins;
}

const EarlierModule* claimEarlierModule(const Context& context, CUmodule handle, const UnboundCubin& cubin) {
  for (EarlierModule& earlier : agent().earlierModules) {
    if (earlier.id != 0 && !earlier.bound && declaresTheSame(*earlier.cubin, cubin) &&
        isSameInstance(earlier, context, handle)) {
      const std::lock_guard guard(agent().lock);
      earlier.bound = true;
      return &earlier;
    }
  }
  return nullptr;
}

ModulePtr completePartialModule(Context& context, const EarlierModule& earlier, CUmodule handle, CUlibrary library) {
  Agent& self = agent();
  const ModulePtr& module = earlier.partial;
  for (std::size_t index = 0; index < earlier.symbolIds.size(); ++index) {
    const Variable& variable = earlier.cubin->variables[index];
    const std::uint32_t id = earlier.symbolIds[index];
    const bool isWanted = (!variable.hidden || self.settings().compilerSymbols) &&
                          std::ranges::find(module->regions, id, &Region::id) == module->regions.end();
    if (const std::optional<std::uint64_t> address = isWanted ? addressInModule(handle, variable) : std::nullopt) {
      addSymbolAt(context, module, variable, id, *address);
    }
  }
  const std::lock_guard guard(self.lock);
  context.modules.erase(std::exchange(module->handle, handle));
  module->library = library;
  module->partial = false;
  return context.modules[handle] = module;
}

void bindCopiedSymbol(Context& context, std::uint64_t destination, std::uint64_t source) {
  Agent& self = agent();
  const SymbolCopy copy = symbolCopyInHand;
  if (!self.attached || copy.standIn == 0) {
    return;
  }
  const std::uint64_t address = (copy.isUpload ? destination : source) - copy.offsetBytes;
  {
    const std::lock_guard guard(self.lock);
    if (self.memory.regionIn(address, 1) || !self.standInsTried.insert(copy.standIn).second) {
      return;
    }
  }
  const std::optional<HostVariable> standIn = StandInFile::variableAt(copy.standIn);
  const SetupGuard setup;
  const auto [earlier, index] = standIn && setup ? findUnbound(*standIn) : SymbolPlace{};
  if (earlier == nullptr) {
    return;
  }
  {
    const std::lock_guard guard(self.lock);
    if (self.memory.regionIn(address, 1)) {
      return;
    }
    if (!earlier->partial) {
      announcePartial(context, *earlier);
    }
    const auto isThisSymbol = [id = earlier->symbolIds[index]](const RegionPtr& region) { return region->id == id; };
    if (!context.modules.contains(earlier->partial->handle) ||
        std::ranges::any_of(earlier->partial->regions, isThisSymbol)) {
      return;
    }
  }
  const ContextScope scope(context.handle);
  const RelaxedCapture relaxed;
  addSymbolAt(context, earlier->partial, earlier->cubin->variables[index], earlier->symbolIds[index], address);
}

bool mayBeUnloadedWith(const Module& module, CUlibrary library) {
  return library != nullptr && module.library == nullptr && module.cuptiId == UnboundCubin::kLoadedEarlier;
}

} // namespace symscope::agent
