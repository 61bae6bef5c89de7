#include "binary/type_table.h"

#include "binary/names.h"

#include <algorithm>
#include <bit>

namespace symscope::binary {
namespace {

constexpr int kMaxNesting = 100;
constexpr std::size_t kMaxNodes = 200'000;
constexpr std::size_t kMaxMembers = 65'536;
constexpr std::uint64_t kMaxSizeBytes = std::uint64_t{1} << 48;
/// Pointers can lead to most of a program's types, so they are followed only this far.
constexpr int kMaxPointerHops = 4;
constexpr std::size_t kMaxNodesForPointees = 20'000;
constexpr std::string_view kVoidPointer = R"({"kind":"pointer","pointee":null})";

std::uint64_t byteSizeOf(Dwarf_Die die) { return std::min(numberOf(die, DW_AT_byte_size).value_or(0), kMaxSizeBytes); }

/// Without qualifiers, and where a type unit holds the definition, that. Nothing for `void`.
std::optional<Dwarf_Die> typeOf(Dwarf_Die die) {
  std::optional<Dwarf_Die> type = referenceOf(die, DW_AT_type);
  for (int step = 0; type && step < kMaxNesting; ++step) {
    const int tag = dwarf_tag(&*type);
    if (tag == DW_TAG_const_type || tag == DW_TAG_volatile_type || tag == DW_TAG_restrict_type ||
        tag == DW_TAG_atomic_type) {
      type = referenceOf(*type, DW_AT_type);
    } else if (dwarf_hasattr(&*type, DW_AT_signature) != 0) {
      type = referenceOf(*type, DW_AT_signature);
    } else {
      return type;
    }
  }
  return std::nullopt;
}

std::string integerKind(std::uint64_t sizeBytes, bool isSigned) {
  return std::has_single_bit(sizeBytes) && sizeBytes <= 16 ? (isSigned ? "int" : "uint") + std::to_string(sizeBytes * 8)
                                                           : "";
}

std::string floatKind(std::uint64_t sizeBytes, std::string_view name) {
  if (sizeBytes == 2) {
    return name.find("bf") == std::string_view::npos ? "float16" : "bfloat16";
  }
  return sizeBytes == 4 || sizeBytes == 8 ? "float" + std::to_string(sizeBytes * 8) : "";
}

bool isSignedEncoding(std::uint64_t encoding) { return encoding == DW_ATE_signed || encoding == DW_ATE_signed_char; }

/// Nothing for a virtual base, whose place is found at run time.
std::optional<std::uint64_t> memberOffset(Dwarf_Die member) {
  Dwarf_Attribute location;
  if (dwarf_attr(&member, DW_AT_data_member_location, &location) == nullptr) {
    return 0;
  }
  Dwarf_Op* operations = nullptr;
  std::size_t count = 0;
  if (dwarf_getlocation(&location, &operations, &count) == 0 && count == 1 && operations[0].atom == DW_OP_plus_uconst &&
      operations[0].number < kMaxSizeBytes) {
    return operations[0].number;
  }
  return std::nullopt;
}

/// The names of the namespaces and classes around a die. Children lie between their parent and its next sibling.
std::string scopeOf(Dwarf_Die die) {
  std::string scope;
  Dwarf_Die parent;
  if (dwarf_diecu(&die, &parent, nullptr, nullptr) == nullptr) {
    return scope;
  }
  for (int depth = 0; depth < kMaxNesting; ++depth) {
    Dwarf_Die inner;
    if (dwarf_child(&parent, &inner) != 0) {
      break;
    }
    for (Dwarf_Die next; inner.addr != die.addr && dwarf_siblingof(&inner, &next) == 0 && next.addr <= die.addr;) {
      inner = next;
    }
    if (inner.addr >= die.addr) {
      break;
    }
    const std::string_view name = textOf(inner, DW_AT_name);
    if (dwarf_tag(&inner) != DW_TAG_subprogram && !name.empty() && !name.starts_with("_GLOBAL__N") &&
        !name.starts_with("_INTERNAL_")) {
      scope.append(name).append("::");
    }
    parent = inner;
  }
  return scope;
}

} // namespace

std::optional<std::size_t> TypeTable::addTypeOf(Dwarf_Die die) {
  const std::optional<Dwarf_Die> type = typeOf(die);
  if (!type) {
    return std::nullopt;
  }
  hops_ = 0;
  const std::size_t root = add(*type, 0);
  // Pointees come afterwards, so that only types held by value nest.
  for (; !pointers_.empty(); pointers_.pop_front()) {
    const PendingPointer pointer = pointers_.front();
    hops_ = pointer.hops;
    if (byDie_.contains(pointer.pointee.addr) || (hops_ <= kMaxPointerHops && nodes_.size() < kMaxNodesForPointees)) {
      const std::size_t pointee = add(pointer.pointee, 0);
      nodes_[pointer.node].json = R"({"kind":"pointer","pointee":)" + std::to_string(pointee) + "}";
    }
  }
  return root;
}

std::vector<DeclaredParameter> TypeTable::addParametersOf(Dwarf_Die function) {
  std::vector<DeclaredParameter> parameters;
  walk(referenceOf(function, DW_AT_abstract_origin).value_or(function), [&](Dwarf_Die child) {
    if (dwarf_tag(&child) == DW_TAG_formal_parameter) {
      // nvcc renames the parameters of a kernel's host function, unless it is a template.
      const std::string_view name = textOf(child, DW_AT_name);
      parameters.push_back({std::string(name.starts_with("__cuda_") ? "" : name), addTypeOf(child)});
    }
    return dwarf_tag(&child) == DW_TAG_GNU_formal_parameter_pack;
  });
  return parameters;
}

void TypeTable::write(JsonWriter& json) const {
  json.key("types").open('[');
  for (const Node& node : nodes_) {
    json.raw(node.json);
  }
  json.close(']');
}

std::size_t TypeTable::append(Node node) {
  if (nodes_.size() >= kMaxNodes) {
    throw FormatError("one module's symbols have more than 200,000 types");
  }
  nodes_.push_back(std::move(node));
  return nodes_.size() - 1;
}

std::size_t TypeTable::add(Dwarf_Die type, int depth) {
  if (const auto known = byDie_.find(type.addr); known != byDie_.end()) {
    // A type that is still being converted holds itself, which only damage can cause.
    return nodes_[known->second].json.empty() ? append(opaque("", 0)) : known->second;
  }
  const std::size_t index = append({});
  byDie_.emplace(type.addr, index);
  const int tag = dwarf_tag(&type);
  if (tag == DW_TAG_pointer_type || tag == DW_TAG_reference_type || tag == DW_TAG_rvalue_reference_type ||
      tag == DW_TAG_unspecified_type) {
    nodes_[index] = {std::string(kVoidPointer), 8};
    if (std::optional<Dwarf_Die> pointee = typeOf(type);
        pointee && dwarf_tag(&*pointee) != DW_TAG_subroutine_type && dwarf_tag(&*pointee) != DW_TAG_unspecified_type) {
      pointers_.push_back({index, *pointee, hops_ + 1});
    }
  } else {
    Node node = depth < kMaxNesting ? convert(type, depth + 1) : opaque("", byteSizeOf(type));
    nodes_[index] = std::move(node);
  }
  return index;
}

TypeTable::Node TypeTable::opaque(std::string_view name, std::uint64_t sizeBytes) {
  JsonWriter json;
  json.open('{').field("kind", "opaque").field("name", name).field("sizeBytes", sizeBytes);
  return {json.close('}').take(), sizeBytes};
}

std::string TypeTable::qualifiedName(Dwarf_Die type) {
  constexpr std::size_t kMaxQualifiedBytes = 16'000;
  const std::string_view name = textOf(type, DW_AT_name);
  // Device DWARF numbers the types that have no name.
  if (name.empty() || (name.starts_with("__C") && name.find_first_not_of("0123456789", 3) == std::string_view::npos)) {
    return "";
  }
  // Device DWARF may have a mangled name and no scopes.
  std::string qualified = name.starts_with("_Z")
                              ? demangle(name)
                              : scopeOf(referenceOf(type, DW_AT_specification).value_or(type)).append(name);
  return qualified.substr(0, kMaxQualifiedBytes);
}

TypeTable::Node TypeTable::convert(Dwarf_Die type, int depth) {
  switch (dwarf_tag(&type)) {
  case DW_TAG_base_type:
    return convertBase(type);
  case DW_TAG_array_type:
    return convertArray(type, depth);
  case DW_TAG_enumeration_type:
    return convertEnum(type);
  case DW_TAG_structure_type:
  case DW_TAG_class_type:
  case DW_TAG_union_type:
    return convertStruct(type, depth);
  case DW_TAG_typedef:
    if (const std::optional<Dwarf_Die> target = typeOf(type)) {
      const std::size_t index = add(*target, depth);
      JsonWriter json;
      json.open('{').field("kind", "typedef").field("name", qualifiedName(type)).field("target", index);
      return {json.close('}').take(), sizeBytes(index)};
    }
    return opaque(qualifiedName(type), 0);
  case DW_TAG_ptr_to_member_type: {
    std::optional<Dwarf_Die> target = typeOf(type);
    return opaque("pointer to member", target && dwarf_tag(&*target) == DW_TAG_subroutine_type ? 16 : 8);
  }
  default:
    return opaque(qualifiedName(type), byteSizeOf(type));
  }
}

TypeTable::Node TypeTable::convertBase(Dwarf_Die type) {
  const std::string_view name = textOf(type, DW_AT_name);
  const std::uint64_t size = byteSizeOf(type);
  const std::uint64_t encoding = numberOf(type, DW_AT_encoding).value_or(0);
  std::string scalar;
  if (encoding == DW_ATE_float || encoding == DW_ATE_complex_float) {
    scalar = floatKind(encoding == DW_ATE_float ? size : size / 2, name);
  } else if (size == 1 && (encoding == DW_ATE_boolean || name == "char")) {
    scalar = encoding == DW_ATE_boolean ? "bool" : "char";
  } else if (isSignedEncoding(encoding) || encoding == DW_ATE_unsigned || encoding == DW_ATE_unsigned_char ||
             encoding == DW_ATE_UTF) {
    scalar = integerKind(size, isSignedEncoding(encoding));
  }
  if (scalar.empty()) {
    return opaque(name, size);
  }
  JsonWriter json;
  json.open('{').field("kind", encoding == DW_ATE_complex_float ? "complex" : "scalar").field("scalar", scalar);
  return {json.optionalText("name", name).close('}').take(), size};
}

TypeTable::Node TypeTable::convertArray(Dwarf_Die type, int depth) {
  const std::optional<Dwarf_Die> element = typeOf(type);
  std::vector<Dwarf_Die> ranges = childrenOf(type);
  if (!element || ranges.empty() || ranges.size() > kMaxNesting) {
    return opaque("", byteSizeOf(type));
  }
  std::size_t inner = add(*element, depth);
  for (std::size_t i = ranges.size() - 1;; --i) {
    const std::uint64_t length =
        numberOf(ranges[i], DW_AT_count).value_or(numberOf(ranges[i], DW_AT_upper_bound).value_or(UINT64_MAX) + 1);
    if (length > kMaxSizeBytes / std::max<std::uint64_t>(sizeBytes(inner), 1)) {
      return opaque("", 0);
    }
    JsonWriter json;
    json.open('{').field("kind", "array").field("element", inner).field("length", length);
    Node node{json.close('}').take(), length * sizeBytes(inner)};
    if (i == 0) {
      return node;
    }
    inner = append(std::move(node));
  }
}

TypeTable::Node TypeTable::convertEnum(Dwarf_Die type) {
  const std::uint64_t size = byteSizeOf(type);
  std::optional<Dwarf_Die> underlying = typeOf(type);
  const bool isPeeled = underlying && dwarf_peel_type(&*underlying, &*underlying) == 0;
  std::vector<Dwarf_Die> enumerators = childrenOf(type);
  // Device DWARF does not say whether an enum is signed.
  const std::optional<std::uint64_t> encoding = numberOf(isPeeled ? *underlying : type, DW_AT_encoding);
  const bool isSigned = encoding ? isSignedEncoding(*encoding) : std::ranges::any_of(enumerators, [](Dwarf_Die die) {
    return numberOf(die, DW_AT_const_value).value_or(0) > INT64_MAX;
  });
  if (integerKind(size, isSigned).empty() || size > 8 || enumerators.size() > kMaxMembers) {
    return opaque(qualifiedName(type), size);
  }
  JsonWriter json;
  json.open('{').field("kind", "enum").field("name", qualifiedName(type)).field("scalar", integerKind(size, isSigned));
  json.objects("enumerators", enumerators, [&](Dwarf_Die enumerator) {
    const unsigned unusedBits = 64 - size * 8;
    const std::uint64_t bits = numberOf(enumerator, DW_AT_const_value).value_or(0) << unusedBits;
    const std::string name = demangle(textOf(enumerator, DW_AT_name));
    json.field("name", name.substr(name.rfind(':') + 1));
    json.field("value", isSigned ? std::to_string(static_cast<std::int64_t>(bits) >> unusedBits)
                                 : std::to_string(bits >> unusedBits));
  });
  return {json.close('}').take(), size};
}

void TypeTable::writeField(JsonWriter& json, Dwarf_Die member, int depth) {
  const std::optional<Dwarf_Die> type = typeOf(member);
  const std::optional<std::uint64_t> offsetBytes = memberOffset(member);
  const std::uint64_t bitSize = numberOf(member, DW_AT_bit_size).value_or(0);
  if (!type || !offsetBytes || bitSize > 128) {
    return;
  }
  const std::size_t index = add(*type, depth);
  const std::string_view name = textOf(member, DW_AT_name);
  // Device DWARF has a base class as a member named `__b_` and its mangled name.
  const bool isBase = dwarf_tag(&member) == DW_TAG_inheritance || name.starts_with("__b_");
  std::uint64_t lowestBit = *offsetBytes * 8 + numberOf(member, DW_AT_data_bit_offset).value_or(0);
  if (const auto fromTop = numberOf(member, DW_AT_bit_offset); fromTop && bitSize != 0) {
    // Before DWARF 4, bits count down from the top of the storage unit.
    lowestBit += numberOf(member, DW_AT_byte_size).value_or(sizeBytes(index)) * 8 - *fromTop - bitSize;
  }
  json.open('{').field("name", isBase ? "" : name).field("type", index);
  json.field("offsetBytes", std::min(lowestBit / 8, kMaxSizeBytes));
  if (bitSize != 0) {
    json.field("bitSize", bitSize).field("bitOffset", lowestBit % 8);
  }
  if (isBase) {
    json.field("isBase", true);
  }
  json.close('}');
}

TypeTable::Node TypeTable::convertStruct(Dwarf_Die type, int depth) {
  std::vector<Dwarf_Die> members = childrenOf(type);
  std::erase_if(members, [](Dwarf_Die& member) {
    const int tag = dwarf_tag(&member);
    return (tag != DW_TAG_member && tag != DW_TAG_inheritance) || dwarf_hasattr(&member, DW_AT_declaration) != 0;
  });
  if (dwarf_hasattr(&type, DW_AT_declaration) != 0 || members.size() > kMaxMembers) {
    return opaque(qualifiedName(type), byteSizeOf(type));
  }
  const int tag = dwarf_tag(&type);
  const char* keyword = tag == DW_TAG_class_type ? "class" : "struct";
  JsonWriter json;
  json.open('{').field("kind", "struct").field("keyword", tag == DW_TAG_union_type ? "union" : keyword);
  json.field("name", qualifiedName(type)).field("sizeBytes", byteSizeOf(type)).key("fields").open('[');
  for (const Dwarf_Die& member : members) {
    writeField(json, member, depth);
  }
  return {json.close(']').close('}').take(), byteSizeOf(type)};
}

} // namespace symscope::binary
