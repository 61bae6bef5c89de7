#include "binary/host_symbols.h"

#include "binary/names.h"

#include <algorithm>

namespace symscope::binary {
namespace {

bool isDefinition(const ElfSymbol& symbol) {
  return symbol.section != 0 && (symbol.type == STT_OBJECT || symbol.type == STT_FUNC);
}

std::string_view textAt(const ElfFile& image, const ElfSymbol& symbol) {
  const bool isObject = image.header().e_type == ET_REL;
  const ElfSection* section = isObject ? &image.section(symbol.section) : image.sectionAt(symbol.value);
  if (section == nullptr) {
    return {};
  }
  const std::uint64_t start = isObject ? objectSectionAddress(symbol.section) : section->header.sh_addr;
  return loadString(image.contents(*section), symbol.value - start, "a unit's id");
}

} // namespace

std::string_view HostUnit::stem() const {
  std::string_view name = generatedName.substr(generatedName.rfind('/') + 1);
  const std::size_t end = name.rfind(".cudafe1.");
  if (end == std::string_view::npos) {
    return {};
  }
  name = name.substr(0, end);
  if (const std::size_t dash = name.find('-'); name.starts_with("tmpxft_") && dash != std::string_view::npos) {
    name.remove_prefix(name.find('_', dash) + 1);
  }
  return name.substr(0, name.rfind(".compute_"));
}

HostSymbols::HostSymbols(std::vector<ElfSymbol> symbols, const ElfFile& image) : symbols_(std::move(symbols)) {
  for (std::size_t i = 0; i < symbols_.size(); ++i) {
    ElfSymbol& symbol = symbols_[i];
    symbol.value += image.header().e_type == ET_REL ? objectSectionAddress(symbol.section) : 0;
    if (symbol.type == STT_FILE) {
      units_.push_back({symbol.name, i, i});
    }
    if (isDefinition(symbol) && symbol.name.find("_GLOBAL__N__") != std::string_view::npos) {
      anonymousByUnitId_.emplace(unitIdOf(symbol.name), i);
    }
    if (symbol.binding != STB_LOCAL || units_.empty()) {
      continue;
    }
    units_.back().endSymbol = i + 1;
    if (symbol.name == "fatbinData" && !units_.back().stem().empty()) {
      unitByFatbin_.emplace(symbol.value, units_.size() - 1);
    } else if (symbol.type == STT_FUNC && symbol.name.starts_with("_ZL24__sti____cudaRegisterAllv")) {
      units_.back().registration = symbol.value;
    } else if (symbol.name == "_ZL15__module_id_str") {
      const std::string_view id = textAt(image, symbol);
      units_.back().id = id.substr(id.starts_with('_') ? 1 : 0);
    }
  }
}

HostUnit* HostSymbols::unitOfFatbin(std::uint64_t address) {
  const auto found = unitByFatbin_.find(address);
  return found == unitByFatbin_.end() ? nullptr : &units_[found->second];
}

HostUnit* HostSymbols::unitOfName(std::string_view deviceName) {
  const std::string_view id = unitIdOf(deviceName);
  const auto found = id.empty() ? units_.end() : std::ranges::find(units_, id, &HostUnit::id);
  return found == units_.end() ? nullptr : &*found;
}

const HostUnit* HostSymbols::onlyLinkedUnit() const {
  const auto isLinked = [](const HostUnit& unit) {
    return !unit.id.empty() && flatFileNameOf(unit.id) != "cuda_device_runtime_cu";
  };
  return std::ranges::count_if(units_, isLinked) == 1 ? &*std::ranges::find_if(units_, isLinked) : nullptr;
}

void HostSymbols::indexNames(HostUnit& unit) const {
  for (std::size_t i = unit.firstSymbol; i < unit.endSymbol; ++i) {
    if (isDefinition(symbols_[i])) {
      unit.byDemangledName.emplace(demangle(symbols_[i].name), i);
    }
  }
  for (auto [entry, end] = anonymousByUnitId_.equal_range(unit.id); entry != end && !unit.id.empty(); ++entry) {
    unit.byDemangledName.emplace(demangle(symbols_[entry->second].name), entry->second);
  }
}

const ElfSymbol* HostSymbols::standIn(std::string_view deviceName, std::uint8_t type, HostUnit* unit) {
  if (unit != nullptr) {
    // An internal name is mangled differently on the two sides.
    if (unit->byDemangledName.empty()) {
      indexNames(*unit);
    }
    const auto found = unit->byDemangledName.find(demangle(deviceName));
    if (found != unit->byDemangledName.end() && symbols_[found->second].type == type) {
      return &symbols_[found->second];
    }
  }
  for (std::size_t i = byName_.empty() ? 0 : symbols_.size(); i < symbols_.size(); ++i) {
    if (isDefinition(symbols_[i])) {
      byName_.emplace(symbols_[i].name, i);
    }
  }
  // `strip --strip-debug` removes the file symbols that tell units apart. A stand-in is a static of the same name.
  const std::string asStatic = "_ZL" + std::to_string(deviceName.size()) + std::string(deviceName);
  const std::string_view name = unit == nullptr && !byName_.contains(deviceName) ? asStatic : deviceName;
  const ElfSymbol* local = nullptr;
  std::size_t localCount = 0;
  for (auto [entry, end] = byName_.equal_range(name); entry != end; ++entry) {
    const ElfSymbol& symbol = symbols_[entry->second];
    if (symbol.type == type && symbol.binding != STB_LOCAL) {
      return &symbol;
    }
    if (symbol.type == type) {
      local = &symbol;
      ++localCount;
    }
  }
  return localCount == 1 ? local : nullptr;
}

const ElfSymbol* HostSymbols::at(std::uint64_t address) {
  const auto addressOf = [this](std::size_t index) { return symbols_[index].value; };
  if (byAddress_.empty()) {
    for (std::size_t i = 0; i < symbols_.size(); ++i) {
      if (isDefinition(symbols_[i]) && symbols_[i].sizeBytes > 0) {
        byAddress_.push_back(i);
      }
    }
    std::ranges::sort(byAddress_, {}, addressOf);
  }
  const auto next = std::ranges::upper_bound(byAddress_, address, {}, addressOf);
  if (next == byAddress_.begin()) {
    return nullptr;
  }
  const ElfSymbol& symbol = symbols_[*(next - 1)];
  return address - symbol.value < symbol.sizeBytes ? &symbol : nullptr;
}

} // namespace symscope::binary
