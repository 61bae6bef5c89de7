import { type Batches, harmless, write } from './output.ts';

/** A longer cell pushes its own row aside, not the whole column. */
const MAX_PADDED_WIDTH = 48;

export interface Column<Row> {
  title: string;
  cell: (row: Row) => string | number;
  alignRight?: boolean;
}

/** Streams: columns are as wide as the rows so far need. Prints nothing without rows, and returns their number. */
export async function writeTable<Row>(columns: Column<Row>[], batches: Batches<Row>): Promise<number> {
  let widths = columns.map(() => 0);
  let rowCount = 0;
  const line = (cells: string[]): string => {
    const padded = cells.map((cell, at) => cell[columns[at]?.alignRight ? 'padStart' : 'padEnd'](widths[at] ?? 0));
    return `${padded.join('  ').trimEnd()}\n`;
  };

  for await (const rows of batches) {
    if (rows.length === 0) continue;
    const cells = rows.map((row) => columns.map(({ cell }) => harmless(String(cell(row)))));
    if (rowCount === 0) cells.unshift(columns.map(({ title }) => title));
    widths = widths.map((width, at) =>
      cells.reduce((widest, row) => Math.max(widest, Math.min(row[at]?.length ?? 0, MAX_PADDED_WIDTH)), width),
    );
    rowCount += rows.length;
    await write(cells.map(line).join(''));
  }
  return rowCount;
}
