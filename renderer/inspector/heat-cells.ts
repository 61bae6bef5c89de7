// Between a heat map's cells and the elements of its plane, which count in row-major order.
import type { GridArea, ValueGrid } from '../../electron/api/index.ts';

export interface Cell {
  row: number;
  column: number;
}

export function firstElementOf({ row, column }: Cell, grid: ValueGrid): number {
  const { area, rowsPerCell, columnsPerCell, sourceColumns } = grid;
  return (area.firstRow + row * rowsPerCell) * sourceColumns + area.firstColumn + column * columnsPerCell;
}

/** Null for an element that is not on show. */
export function cellOf(element: number, grid: ValueGrid): Cell | null {
  const { area, rowsPerCell, columnsPerCell, sourceColumns } = grid;
  const row = Math.floor(element / sourceColumns) - area.firstRow;
  const column = (element % sourceColumns) - area.firstColumn;
  if (row < 0 || row >= area.rowCount || column < 0 || column >= area.columnCount) return null;
  return { row: Math.floor(row / rowsPerCell), column: Math.floor(column / columnsPerCell) };
}

export function areaBetween(one: Cell, other: Cell, { area, rowsPerCell, columnsPerCell }: ValueGrid): GridArea {
  return {
    firstRow: area.firstRow + Math.min(one.row, other.row) * rowsPerCell,
    rowCount: (Math.abs(one.row - other.row) + 1) * rowsPerCell,
    firstColumn: area.firstColumn + Math.min(one.column, other.column) * columnsPerCell,
    columnCount: (Math.abs(one.column - other.column) + 1) * columnsPerCell,
  };
}

/** The area on show, scaled by `factor` and centred on an element as far as the edges allow. */
export function areaAround(element: number, factor: number, { area, sourceRows, sourceColumns }: ValueGrid): GridArea {
  const [firstRow, rowCount] = spanAround(Math.floor(element / sourceColumns), area.rowCount * factor, sourceRows);
  const [firstColumn, columnCount] = spanAround(element % sourceColumns, area.columnCount * factor, sourceColumns);
  return { firstRow, rowCount, firstColumn, columnCount };
}

/** The start and the length of a span within `total`. */
export function spanAround(middle: number, length: number, total: number): [number, number] {
  const count = Math.min(total, Math.max(2, Math.ceil(length)));
  return [Math.max(0, Math.min(total - count, middle - Math.floor(count / 2))), count];
}

/** The factor by which a key scales what is on show; undefined for any other key. */
export function zoomFactorOf(key: string): number | undefined {
  return { w: 0.5, '+': 0.5, s: 2, '-': 2, 0: Number.POSITIVE_INFINITY }[key];
}
