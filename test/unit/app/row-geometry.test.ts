import fc from 'fast-check';
import { expect, test } from 'vitest';
import {
  MAX_SCROLL_HEIGHT_PX,
  rowAfterKey,
  rowGeometry,
  topRowShowing,
  windowAround,
} from '../../../renderer/ui/row-geometry.ts';

const totals = fc.integer({ min: 200, max: 2 ** 31 - 1 });
const viewports = fc.integer({ min: 44, max: 2200 });

test('the end of the scroll area shows the last row, however long the list is', () => {
  fc.assert(
    fc.property(totals, viewports, (total, viewportPx) => {
      const { scrollHeightPx, rowsPerScrollPx, visibleRows } = rowGeometry(total, viewportPx);
      expect(scrollHeightPx).toBeLessThanOrEqual(MAX_SCROLL_HEIGHT_PX);
      expect((scrollHeightPx - viewportPx) * rowsPerScrollPx + visibleRows).toBeCloseTo(total, 3);
    }),
  );
});

test('a revealed row is wholly in view, and inside the window that is fetched', () => {
  fc.assert(
    fc.property(totals, viewports, fc.nat(), fc.nat(), (total, viewportPx, from, to) => {
      const geometry = rowGeometry(total, viewportPx);
      const row = to % total;
      const top = topRowShowing(row, Math.min(from % total, geometry.maxTopRow), geometry);
      expect(top).toBeLessThanOrEqual(row);
      expect(top + geometry.visibleRows + 1e-3).toBeGreaterThanOrEqual(row + 1);
      const { offset, count } = windowAround(Math.floor(top), Math.floor(top) + geometry.visibleRows);
      expect(offset).toBeLessThanOrEqual(Math.floor(top));
      expect(offset + count).toBeGreaterThanOrEqual(Math.ceil(top + geometry.visibleRows));
    }),
  );
});

test('keys stop at the ends of a list', () => {
  expect(rowAfterKey('ArrowUp', 0, 5, 3)).toBe(0);
  expect(rowAfterKey('PageDown', 3, 5, 3)).toBe(4);
  expect(rowAfterKey('End', 0, 0, 3)).toBeUndefined();
  expect(rowAfterKey('x', 1, 5, 3)).toBeUndefined();
});
