export { DeclarationError } from './c/tokens.ts';
export * from './data-type.ts';
export {
  type Declarations,
  declaredType,
  decodeDeclarations,
  parseDeclarations,
  parseTypeExpression,
  type TypeExpressionOptions,
} from './declarations.ts';
export { addressText, decodeValue, type JsonValue } from './decode.ts';
export { encodeValue } from './encode.ts';
export { floatText } from './floats.ts';
export { formatValue } from './format.ts';
export { type Guess, guessType } from './guess.ts';
export { kernelParameterTypes } from './kernel-parameters.ts';
export { type Leaf, leafAt, leafAtOffset, leafCount, leavesInRange, paddingRanges } from './leaves.ts';
export * from './model.ts';
export { isNumeric, numberReader, readNumber, toNumbers } from './numbers.ts';
export { splitSymbolPath } from './path.ts';
export { type ByteReader, readSelection, selectionChunks, selectionExtent, selectionRanges } from './read-selection.ts';
export { resolveType } from './resolve.ts';
export { findNonFinite, findPointers, type PointerLeaf } from './scan.ts';
export { type Dereference, elementCount, type Selection, select, selectPointee } from './selection.ts';
