// Browsers cap an element's height near 33 million pixels, and lose precision well before. A longer list keeps a
// scroll area of fixed height, in which a position stands for a share of the rows.

export const ROW_HEIGHT_PX = 22;
export const MAX_SCROLL_HEIGHT_PX = 8_000_000;
/** Rows are fetched in whole blocks, so that most scrolling needs no request. */
const BLOCK_ROWS = 64;

export interface RowWindow {
  offset: number;
  count: number;
}

export const FIRST_WINDOW: RowWindow = { offset: 0, count: 2 * BLOCK_ROWS };

export interface RowGeometry {
  scrollHeightPx: number;
  /** One pixel of the scroll area stands for more than one pixel of rows. */
  compressed: boolean;
  visibleRows: number;
  maxTopRow: number;
  rowsPerScrollPx: number;
}

export function rowGeometry(total: number, viewportPx: number): RowGeometry {
  const scrollHeightPx = Math.min(total * ROW_HEIGHT_PX, MAX_SCROLL_HEIGHT_PX);
  const visibleRows = viewportPx / ROW_HEIGHT_PX;
  const maxTopRow = Math.max(0, total - visibleRows);
  const compressed = total * ROW_HEIGHT_PX > MAX_SCROLL_HEIGHT_PX;
  const rowsPerScrollPx = compressed ? maxTopRow / (scrollHeightPx - viewportPx) : 1 / ROW_HEIGHT_PX;
  return { scrollHeightPx, compressed, visibleRows, maxTopRow, rowsPerScrollPx };
}

/** The top row that shows `row`: the nearest for a step, and one that centres it for a jump. */
export function topRowShowing(row: number, topRow: number, { visibleRows, maxTopRow }: RowGeometry): number {
  const nearest = Math.min(row, Math.max(topRow, row + 1 - visibleRows));
  const wanted = Math.abs(nearest - topRow) > visibleRows ? row - Math.floor(visibleRows / 2) : nearest;
  return Math.max(0, Math.min(wanted, maxTopRow));
}

export function windowAround(firstRow: number, endRow: number): RowWindow {
  const offset = Math.max(0, Math.round(firstRow / BLOCK_ROWS) - 1) * BLOCK_ROWS;
  return { offset, count: (Math.round(endRow / BLOCK_ROWS) + 1) * BLOCK_ROWS - offset };
}

/** Where a navigation key leads in a list; undefined for any other key. */
export function rowAfterKey(key: string, row: number, total: number, pageRows: number): number | undefined {
  const targets: Record<string, number> = {
    ArrowUp: row - 1,
    ArrowDown: row + 1,
    PageUp: row - pageRows,
    PageDown: row + pageRows,
    Home: 0,
    End: total - 1,
  };
  const target = targets[key];
  return target === undefined || total === 0 ? undefined : Math.max(0, Math.min(target, total - 1));
}
