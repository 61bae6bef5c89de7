import { expect, test } from 'vitest';
import type { PlotNumber, ValueGrid } from '../../../electron/api/index.ts';
import { colourOf, differenceScale, NON_FINITE_COLOUR, valueScale } from '../../../renderer/inspector/heat-colours.ts';

function grid(before: PlotNumber[] | null, after: PlotNumber[]): ValueGrid {
  const side = (cells: PlotNumber[]) => {
    const finite = cells.filter((cell) => typeof cell === 'number');
    return { cells, min: Math.min(...finite), max: Math.max(...finite) };
  };
  const columns = after.length;
  const shape = { sourceRows: 1, sourceColumns: columns, rows: 1, columns, rowsPerCell: 1, columnsPerCell: 1 };
  const area = { firstRow: 0, rowCount: 1, firstColumn: 0, columnCount: columns };
  return { ...shape, area, before: before && side(before), after: side(after) };
}

test('both sides share one scale', () => {
  expect(valueScale(grid([-2, 1], [0, 7]))).toMatchObject({ min: -2, max: 7 });
});

test('only non-finite values get the marker colour', () => {
  const scale = valueScale(grid([-Number.MAX_VALUE], [Number.MAX_VALUE]));
  expect(colourOf(Number.NEGATIVE_INFINITY, scale)).toBe(NON_FINITE_COLOUR);
  expect(colourOf(Number.MAX_VALUE, scale)).toBe(scale.colours.at(-1));
  expect(scale.colours).not.toContainEqual(NON_FINITE_COLOUR);
});

test('no difference has the neutral colour, whatever the range', () => {
  for (const values of [[0], [0, 4], [-9, 1]]) {
    expect(colourOf(0, differenceScale(Float64Array.from(values), false))).toEqual([244, 245, 247]);
  }
});
