// A value as a tree of fields and elements, and the ways to name one scalar in it.
import { z } from 'zod';
import { momentSchema, type Subject, subjectSchema, type ValueRow } from './values.ts';

const MAX_TREE_ROWS = 1000;
const natural = z.number().int().nonnegative();
const path = z.string().max(4096);
const value = { subject: subjectSchema, at: momentSchema.optional() };

export const valueTreeRequests = {
  /** Small struct fields start open and all else closed. `toggled` lists the paths that are the other way. */
  valueTree: z.strictObject({
    ...value,
    toggled: z.array(path).max(10_000),
    offset: natural,
    count: natural.max(MAX_TREE_ROWS),
  }),
  /** The offset in `valueTree` of a scalar's row, and `toggled` with what hid it opened. */
  valueTreeOffset: z.strictObject({ ...value, toggled: z.array(path).max(10_000), row: natural }),
  /** Text is what a user types to go to an element: `12, 40`, `[12][40]`, `808`, `size.x` or the offset `0x40`. */
  valueElement: z.strictObject({
    ...value,
    element: z.union([z.strictObject({ row: natural }), z.strictObject({ text: path })]),
  }),
};

/** `index` is the row of its first scalar. For an array or struct, the values are cut short. */
export interface ValueNode extends ValueRow {
  /** The last step of its path. */
  name: string;
  depth: number;
  /** Null for a scalar. */
  open: boolean | null;
  rowCount: number;
  /** Null unless both sides are captured. */
  changedRows: number | null;
}

export interface ValueElement {
  row: number;
  /** Among the bytes of `valueBytes`. */
  offsetBytes: number;
  sizeBytes: number;
  /** Its offset among the changed rows. Null unless it changed. */
  changedOffset: number | null;
  /** The scalar alone. Null in a part that was given a type of its own, where no path reaches it. */
  subject: Subject | null;
}
