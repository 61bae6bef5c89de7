#include "binary/host_dwarf.h"

#include "binary/names.h"

#include <algorithm>

namespace symscope::binary {
namespace {

std::optional<std::uint64_t> fixedAddressOf(Dwarf_Die variable) {
  Dwarf_Attribute location;
  Dwarf_Op* operations = nullptr;
  std::size_t count = 0;
  if (dwarf_getlocation(dwarf_attr(&variable, DW_AT_location, &location), &operations, &count) != 0 || count != 1) {
    return std::nullopt;
  }
  if (operations[0].atom == DW_OP_addr) {
    return operations[0].number;
  }
  Dwarf_Attribute indexed;
  Dwarf_Addr address = 0;
  const bool isIndexed = operations[0].atom == DW_OP_addrx || operations[0].atom == DW_OP_GNU_addr_index;
  return isIndexed && dwarf_getlocation_attr(&location, operations, &indexed) == 0 &&
                 dwarf_formaddr(&indexed, &address) == 0
             ? std::optional(address)
             : std::nullopt;
}

bool mayHoldStandIns(std::string_view unitName) {
  return unitName.find(".cudafe1.") != std::string_view::npos || unitName.ends_with(".cu") ||
         unitName == "<artificial>";
}

std::string functionNameOf(Dwarf_Die function) {
  const std::string_view linkageName = linkageNameOf(function);
  return linkageName.empty() ? std::string(textOf(function, DW_AT_name)) : displayName(linkageName);
}

} // namespace

void HostDwarf::addRanges(Dwarf_Die die, std::vector<CodeRange>& ranges) {
  Dwarf_Addr base = 0;
  Dwarf_Addr start = 0;
  Dwarf_Addr end = 0;
  for (std::ptrdiff_t at = 0; (at = dwarf_ranges(&die, at, &base, &start, &end)) > 0;) {
    if (start > 1 && start < end) { // The linker leaves 0 or 1 for code that it dropped.
      ranges.push_back({start, end, die});
    }
  }
}

std::optional<Dwarf_Die> HostDwarf::covering(const std::vector<CodeRange>& ranges, std::uint64_t address) {
  const auto next = std::ranges::upper_bound(ranges, address, {}, &CodeRange::start);
  return next != ranges.begin() && address < (next - 1)->end ? std::optional((next - 1)->die) : std::nullopt;
}

std::optional<Dwarf_Die> HostDwarf::standInAt(std::uint64_t address) {
  if (!standIns_) {
    standIns_.emplace();
    std::vector<CodeRange> functions;
    const auto visit = [&](Dwarf_Die die) {
      const int tag = dwarf_tag(&die);
      if (const auto start = tag == DW_TAG_variable ? fixedAddressOf(die) : std::nullopt) {
        standIns_->emplace(*start, die);
      } else if (tag == DW_TAG_subprogram) {
        addRanges(die, functions);
      }
      return tag == DW_TAG_namespace;
    };
    for (const Dwarf_Die& unit : file_.compileUnits()) {
      if (mayHoldStandIns(textOf(unit, DW_AT_name))) {
        walk(unit, visit);
      }
    }
    for (const CodeRange& function : functions) {
      standIns_->emplace(function.start, function.die);
    }
  }
  const auto found = standIns_->find(address);
  return found == standIns_->end() ? std::nullopt : std::optional(found->second);
}

std::string HostDwarf::unitSourceOf(Dwarf_Die die, std::string_view stem) {
  Dwarf_Die unit;
  Dwarf_Files* files = nullptr;
  std::size_t count = 0;
  if (dwarf_diecu(&die, &unit, nullptr, nullptr) == nullptr || dwarf_getsrcfiles(&unit, &files, &count) != 0) {
    return "";
  }
  for (const char* extension : {".cu", ".cpp", ".cc", ".cxx", ".c"}) {
    const std::string wanted = std::string(stem) + extension;
    for (std::size_t i = 0; i < count; ++i) {
      const char* file = dwarf_filesrc(files, i, nullptr, nullptr);
      const std::string_view path = file == nullptr ? "" : file;
      if (path.substr(path.rfind('/') + 1) == wanted) {
        return pathInUnit(unit, file);
      }
    }
  }
  return "";
}

const std::vector<HostDwarf::CodeRange>& HostDwarf::functionsOf(Dwarf_Die unit) {
  const auto [entry, isNew] = functionsByUnit_.try_emplace(unit.addr);
  std::vector<CodeRange>& functions = entry->second;
  if (isNew) {
    // A lambda's code lies apart from that of the function in whose die it is nested.
    walk(unit, [&](Dwarf_Die die) {
      if (dwarf_tag(&die) == DW_TAG_subprogram) {
        addRanges(die, functions);
      }
      return dwarf_tag(&die) != DW_TAG_inlined_subroutine;
    });
    std::ranges::sort(functions, {}, &CodeRange::start);
  }
  return functions;
}

std::vector<Frame> HostDwarf::framesAt(std::uint64_t address) {
  if (!units_) {
    units_.emplace();
    for (const Dwarf_Die& unit : file_.compileUnits()) {
      addRanges(unit, *units_);
    }
    std::ranges::sort(*units_, {}, &CodeRange::start);
  }
  std::optional<Dwarf_Die> unit = covering(*units_, address);
  if (!unit) {
    return {};
  }
  SourceLine source;
  if (Dwarf_Line* line = dwarf_getsrc_die(&*unit, address); line != nullptr && dwarf_lineno(line, &source.line) == 0) {
    source.file = pathInUnit(*unit, dwarf_linesrc(line, nullptr, nullptr));
  }
  const std::optional<Dwarf_Die> function = covering(functionsOf(*unit), address);
  if (!function) {
    return {{"", source}};
  }
  std::vector<Dwarf_Die> chain{*function};
  walk(*function, [&](Dwarf_Die die) {
    const bool isInlined = dwarf_tag(&die) == DW_TAG_inlined_subroutine;
    if (isInlined && dwarf_haspc(&die, address) == 1) {
      chain.push_back(die);
      return true;
    }
    return dwarf_tag(&die) == DW_TAG_lexical_block;
  });
  std::vector<Frame> frames;
  for (std::size_t i = chain.size(); i-- > 0;) {
    frames.push_back({functionNameOf(chain[i]), source});
    source = sourceLineOf(chain[i], DW_AT_call_file, DW_AT_call_line);
  }
  return frames;
}

} // namespace symscope::binary
