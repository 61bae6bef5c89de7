// Reduces an array to what a line plot or a heat map can show.
import type { GridSide, LineSide, PlotNumber, ValueGrid, ValueLine } from '../../api/index.ts';
import { arrayType, elementCount, isNumeric, type Selection, select, toNumbers } from '../types/index.ts';
import { UserError } from '../user-error.ts';
import { isPlaceChanged } from './changed-rows.ts';
import { differenceOf } from './difference.ts';
import type { PackedSide } from './packed-side.ts';

const CHUNK_ELEMENTS = 1 << 17;

interface Chunk {
  first: number;
  bytes: Uint8Array;
  numbers: Float64Array;
}

function requireNumbers({ element }: Selection): void {
  if (!isNumeric(element)) throw new UserError(`${element.name} is not a number. Choose one of its fields to plot.`);
}

async function readChunk(side: PackedSide, first: number, end: number): Promise<Chunk | undefined> {
  const { element } = side.selection;
  const count = Math.min(CHUNK_ELEMENTS, end - first);
  const bytes = await side.read({ offsetBytes: first * element.sizeBytes, sizeBytes: count * element.sizeBytes });
  return bytes && { first, bytes, numbers: toNumbers(select(arrayType(element, count)), bytes) };
}

export function plotNumber(value: number): PlotNumber {
  return Number.isFinite(value) ? value : (String(value) as PlotNumber);
}

function finiteOrNull(value: number): number | null {
  return Number.isFinite(value) ? value : null;
}

function subtract(old: Chunk, fresh: Chunk): Float64Array {
  return fresh.numbers.map((value, i) => differenceOf(old.numbers[i] as number, value));
}

/** Of the side itself, or of its difference from `base`. */
async function reduceLine(
  side: PackedSide,
  line: Omit<ValueLine, 'before' | 'after'>,
  base?: PackedSide,
): Promise<LineSide | null> {
  const { firstElement, elementsPerBucket } = line;
  const end = firstElement + line.elementCount;
  const bucketCount = Math.ceil(line.elementCount / elementsPerBucket);
  const min = new Float64Array(bucketCount).fill(Number.POSITIVE_INFINITY);
  const max = new Float64Array(bucketCount).fill(Number.NEGATIVE_INFINITY);
  const nonFinite = new Set<number>();
  for (let first = firstElement; first < end; first += CHUNK_ELEMENTS) {
    const [chunk, old] = [await readChunk(side, first, end), base && (await readChunk(base, first, end))];
    const numbers = base ? chunk && old && subtract(old, chunk) : chunk?.numbers;
    if (!numbers) return null;
    for (let i = 0; i < numbers.length; i++) {
      const bucket = Math.floor((first + i - firstElement) / elementsPerBucket);
      const value = numbers[i] as number;
      if (!Number.isFinite(value)) nonFinite.add(bucket);
      else {
        if (value < (min[bucket] as number)) min[bucket] = value;
        if (value > (max[bucket] as number)) max[bucket] = value;
      }
    }
  }
  if (!side.isCaptured) return null;
  return { min: Array.from(min, finiteOrNull), max: Array.from(max, finiteOrNull), nonFiniteBuckets: [...nonFinite] };
}

export async function valueLine(
  before: PackedSide,
  after: PackedSide,
  request: { buckets: number; firstElement?: number; elementCount?: number; difference?: boolean },
): Promise<ValueLine> {
  requireNumbers(before.selection);
  const total = elementCount(before.selection);
  const firstElement = Math.min(request.firstElement ?? 0, total);
  const count = Math.min(request.elementCount ?? total, total - firstElement);
  const line = {
    firstElement,
    elementCount: count,
    elementsPerBucket: Math.max(1, Math.ceil(count / request.buckets)),
  };
  const sides = { before: await reduceLine(before, line), after: await reduceLine(after, line) };
  const difference = request.difference && sides.before && (await reduceLine(after, line, before));
  return { ...line, ...sides, ...(difference && { difference }) };
}

type GridLayout = Omit<ValueGrid, 'before' | 'after' | 'changedCells'>;

function gridLayout(selection: Selection, maxRows: number, maxColumns: number): GridLayout {
  const total = elementCount(selection);
  const sourceColumns = selection.shape.length > 1 ? (selection.shape.at(-1) as number) : Math.ceil(Math.sqrt(total));
  const sourceRows = total === 0 ? 0 : Math.ceil(total / sourceColumns);
  const rowsPerCell = Math.max(1, Math.ceil(sourceRows / maxRows));
  const columnsPerCell = Math.max(1, Math.ceil(sourceColumns / maxColumns));
  const [rows, columns] = [Math.ceil(sourceRows / rowsPerCell), Math.ceil(sourceColumns / columnsPerCell)];
  return { sourceRows, sourceColumns, rows, columns, rowsPerCell, columnsPerCell };
}

function cellOf(layout: GridLayout, element: number): number {
  const row = Math.floor(element / layout.sourceColumns);
  const column = element - row * layout.sourceColumns;
  return Math.floor(row / layout.rowsPerCell) * layout.columns + Math.floor(column / layout.columnsPerCell);
}

class GridSums {
  readonly #layout: GridLayout;
  readonly #means: Float64Array;
  readonly #counts: Float64Array;
  #min = Number.POSITIVE_INFINITY;
  #max = Number.NEGATIVE_INFINITY;

  constructor(layout: GridLayout, total: number) {
    this.#layout = layout;
    // The last row of a folded array may be short: its missing cells are left off.
    const lastRowCells = total === 0 ? 0 : cellOf(layout, total - 1) + 1;
    const isLastRowAlone = (layout.sourceRows - 1) % layout.rowsPerCell === 0;
    const cellCount = isLastRowAlone ? lastRowCells : layout.rows * layout.columns;
    this.#means = new Float64Array(cellCount);
    this.#counts = new Float64Array(cellCount);
  }

  add({ first, numbers }: Chunk): void {
    // Dividing first keeps a sum of huge doubles from overflowing into an infinity that is not there.
    const share = 1 / (this.#layout.rowsPerCell * this.#layout.columnsPerCell);
    const { sourceColumns, columnsPerCell } = this.#layout;
    let min = this.#min;
    let max = this.#max;
    for (let start = 0; start < numbers.length; ) {
      const column = (first + start) % sourceColumns;
      const end = Math.min(
        numbers.length,
        start + Math.min(columnsPerCell - (column % columnsPerCell), sourceColumns - column),
      );
      let sum = 0;
      for (let i = start; i < end; i++) {
        const value = numbers[i] as number;
        sum += value * share;
        if (value < min && value > Number.NEGATIVE_INFINITY) min = value;
        if (value > max && value < Number.POSITIVE_INFINITY) max = value;
      }
      const cell = cellOf(this.#layout, first + start);
      (this.#means[cell] as number) += sum;
      (this.#counts[cell] as number) += (end - start) * share;
      start = end;
    }
    this.#min = min;
    this.#max = max;
  }

  finish(): GridSide {
    const cells = Array.from(this.#means, (sum, cell) => plotNumber(sum / (this.#counts[cell] as number)));
    return { cells, min: finiteOrNull(this.#min), max: finiteOrNull(this.#max) };
  }
}

/** A mean would let differences of opposite sign cancel, and one changed element vanish. */
function keepLargest(largest: Float64Array, layout: GridLayout, first: number, differences: Float64Array): void {
  for (let i = 0; i < differences.length; i++) {
    const difference = differences[i] as number;
    if (difference === 0) continue;
    const cell = cellOf(layout, first + i);
    const held = largest[cell] as number;
    if (Number.isNaN(difference) || Math.abs(difference) > Math.abs(held)) largest[cell] = difference;
  }
}

function differenceSide(largest: Float64Array): GridSide {
  const finite = largest.filter(Number.isFinite);
  return {
    cells: Array.from(largest, plotNumber),
    min: finiteOrNull(finite.reduce((min, value) => Math.min(min, value), Number.POSITIVE_INFINITY)),
    max: finiteOrNull(finite.reduce((max, value) => Math.max(max, value), Number.NEGATIVE_INFINITY)),
  };
}

export async function valueGrid(
  before: PackedSide,
  after: PackedSide,
  request: { maxRows: number; maxColumns: number; difference?: boolean },
): Promise<ValueGrid> {
  const { selection } = before;
  requireNumbers(selection);
  const total = elementCount(selection);
  const layout = gridLayout(selection, request.maxRows, request.maxColumns);
  const [beforeSums, afterSums] = [new GridSums(layout, total), new GridSums(layout, total)];
  const isChanged = new Uint8Array(layout.rows * layout.columns);
  const largest = request.difference ? new Float64Array(isChanged.length) : undefined;
  for (let first = 0; first < total && (before.isCaptured || after.isCaptured); first += CHUNK_ELEMENTS) {
    const [old, fresh] = [await readChunk(before, first, total), await readChunk(after, first, total)];
    if (old) beforeSums.add(old);
    if (fresh) afterSums.add(fresh);
    if (!old || !fresh || Buffer.compare(old.bytes, fresh.bytes) === 0) continue;
    if (largest) keepLargest(largest, layout, first, subtract(old, fresh));
    const place = { type: selection.element, offsetBytes: 0 };
    for (let i = 0; i < old.numbers.length; i++, place.offsetBytes += place.type.sizeBytes) {
      if (isPlaceChanged(place, old.bytes, fresh.bytes, 0)) isChanged[cellOf(layout, first + i)] = 1;
    }
  }
  const sides = {
    before: before.isCaptured ? beforeSums.finish() : null,
    after: after.isCaptured ? afterSums.finish() : null,
  };
  const difference = sides.before && sides.after && largest?.subarray(0, sides.after.cells.length);
  return {
    ...layout,
    ...sides,
    ...(difference && { difference: differenceSide(difference) }),
    changedCells:
      before.isCaptured && after.isCaptured ? [...isChanged.keys()].filter((cell) => isChanged[cell]) : null,
  };
}
