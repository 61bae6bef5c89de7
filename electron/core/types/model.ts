/**
 * The stored form of a type: plain JSON, as captures keep it and as the DWARF reader writes it.
 * Nodes refer to each other by index, so that a struct can point to itself. Producers stay literal (`__half` is a
 * struct of one `unsigned short`); `resolveType` recognises CUDA's own types by name.
 */
import { z } from 'zod';

export const TYPE_LIMITS = {
  nodes: 1_000_000,
  /** Types held by value inside one another, typedefs included. */
  nesting: 128,
  fields: 65_536,
  enumerators: 65_536,
  nameLength: 16_384,
  sizeBytes: 2 ** 48,
} as const;

export const INTEGER_KINDS = [
  'bool',
  'char',
  'int8',
  'uint8',
  'int16',
  'uint16',
  'int32',
  'uint32',
  'int64',
  'uint64',
  'int128',
  'uint128',
] as const;
export const FLOAT_KINDS = ['float8e4m3', 'float8e5m2', 'float16', 'bfloat16', 'float32', 'float64'] as const;
export type IntegerKind = (typeof INTEGER_KINDS)[number];
export type FloatKind = (typeof FLOAT_KINDS)[number];
/** `char` is plain `char`, which may hold text; `signed char` and `unsigned char` are `int8` and `uint8`. */
export type ScalarKind = IntegerKind | FloatKind;

const index = z.number().int().min(0);
const count = z.number().int().min(0).max(TYPE_LIMITS.sizeBytes);
const name = z.string().max(TYPE_LIMITS.nameLength);

const fieldSchema = z.object({
  /** Empty for an anonymous struct or union, and for a base class. */
  name,
  type: index,
  offsetBytes: count,
  /** Bit fields only: the width, and the lowest bit counted from `offsetBytes` (0 when absent; may exceed 7). */
  bitSize: z.number().int().min(1).max(128).optional(),
  bitOffset: count.optional(),
  isBase: z.boolean().optional(),
});

export const typeNodeSchema = z.discriminatedUnion('kind', [
  z.object({ kind: z.literal('scalar'), scalar: z.enum([...INTEGER_KINDS, ...FLOAT_KINDS]), name: name.optional() }),
  z.object({ kind: z.literal('complex'), scalar: z.enum(FLOAT_KINDS), name: name.optional() }),
  z.object({
    kind: z.literal('enum'),
    name,
    scalar: z.enum(INTEGER_KINDS),
    /** Values are decimal text, since they may need 64 bits. */
    enumerators: z.array(z.object({ name, value: z.string().regex(/^-?\d{1,40}$/) })).max(TYPE_LIMITS.enumerators),
  }),
  /** Always 8 bytes. References too. `pointee` is null for `void`, functions and unknown targets. */
  z.object({ kind: z.literal('pointer'), pointee: index.nullable() }),
  /** One dimension; `float[2][3]` is an array of 2 arrays of 3. An unknown bound has length 0. */
  z.object({ kind: z.literal('array'), element: index, length: count }),
  z.object({
    kind: z.literal('struct'),
    keyword: z.enum(['struct', 'class', 'union']),
    /** Qualified, with template arguments: `thrust::complex<float>`. Empty when the type has no name. */
    name,
    sizeBytes: count,
    fields: z.array(fieldSchema).max(TYPE_LIMITS.fields),
  }),
  z.object({ kind: z.literal('typedef'), name, target: index }),
  /** Bytes of unknown meaning. A type that is only declared has size 0. */
  z.object({ kind: z.literal('opaque'), name, sizeBytes: count }),
]);

/** Checks the form alone. `resolveType` checks indexes, sizes, nesting and cycles. */
export const typeTableSchema = z.array(typeNodeSchema).max(TYPE_LIMITS.nodes);
export const storedTypeSchema = z.object({ types: typeTableSchema, root: index });

export type FieldNode = z.infer<typeof fieldSchema>;
export type TypeNode = z.infer<typeof typeNodeSchema>;
export type TypeTable = TypeNode[];
/** One type: a table, which several types may share, and its index there. */
export type StoredType = z.infer<typeof storedTypeSchema>;
