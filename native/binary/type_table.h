// Turns DWARF types into the nodes of electron/core/types/model.ts.
#pragma once

#include "binary/dwarf_file.h"
#include "binary/json_writer.h"

#include <deque>

namespace symscope::binary {

/// The files that its dies come from must stay open for as long as it is added to.
class TypeTable {
public:
  /// The index of the type of a variable, member or parameter. Nothing if it has none.
  std::optional<std::size_t> addTypeOf(Dwarf_Die die);
  /// A function's, with parameter packs spread out.
  std::vector<DeclaredParameter> addParametersOf(Dwarf_Die function);
  [[nodiscard]] std::uint64_t sizeBytes(std::size_t index) const { return nodes_[index].sizeBytes; }
  /// As the field `types`.
  void write(JsonWriter& json) const;

private:
  struct Node {
    std::string json;
    std::uint64_t sizeBytes = 0;
  };
  struct PendingPointer {
    std::size_t node;
    Dwarf_Die pointee;
    int hops;
  };

  std::size_t add(Dwarf_Die type, int depth);
  std::size_t append(Node node);
  Node convert(Dwarf_Die type, int depth);
  Node convertArray(Dwarf_Die type, int depth);
  static Node convertEnum(Dwarf_Die type);
  Node convertStruct(Dwarf_Die type, int depth);
  void writeField(JsonWriter& json, Dwarf_Die member, int depth);
  static std::string qualifiedName(Dwarf_Die type);
  static Node convertBase(Dwarf_Die type);
  static Node opaque(std::string_view name, std::uint64_t sizeBytes);

  std::vector<Node> nodes_;
  std::unordered_map<const void*, std::size_t> byDie_;
  std::deque<PendingPointer> pointers_;
  int hops_ = 0;
};

} // namespace symscope::binary
