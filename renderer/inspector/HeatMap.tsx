import { type KeyboardEvent, type ReactNode, useMemo, useState } from 'react';
import type { Side, ValueGrid } from '../../electron/api/index.ts';
import { useQuery } from '../host/use-query.ts';
import { select, showHistory, useSelection } from '../state/selection.ts';
import { Unanswered } from '../ui/Empty.tsx';
import { formatCount, formatNumber } from '../ui/format.ts';
import { useDark } from '../ui/use-dark.ts';
import { useSize } from '../ui/use-size.ts';
import { type Cell, HeatPicture } from './HeatPicture.tsx';
import { differenceScale, valueScale } from './heat-colours.ts';
import { fitPictures } from './heat-layout.ts';
import { PictureChoice, usePicture } from './PictureChoice.tsx';
import { elementIndices, indexPath } from './paths.ts';
import { SideLabel, sidesAt, type ValueProps } from './sides.tsx';

type Picture = Side | 'difference';

const MOST_CELLS_A_SIDE = 384;
const ARROW_STEPS: Record<string, Cell> = {
  ArrowUp: { row: -1, column: 0 },
  ArrowDown: { row: 1, column: 0 },
  ArrowLeft: { row: 0, column: -1 },
  ArrowRight: { row: 0, column: 1 },
};

function usePictures(grid: ValueGrid | undefined) {
  const dark = useDark();
  return useMemo(() => {
    if (!grid) return undefined;
    const scale = valueScale(grid);
    const side = (name: Side) => ({ scale, cells: grid[name] && Float64Array.from(grid[name].cells, Number) });
    const differences = grid.difference ? Float64Array.from(grid.difference.cells, Number) : null;
    return {
      before: side('before'),
      after: side('after'),
      difference: { scale: differenceScale(differences ?? new Float64Array(), dark), cells: differences },
    };
  }, [grid, dark]);
}

function firstElementOf({ row, column }: Cell, grid: ValueGrid): number {
  return row * grid.rowsPerCell * grid.sourceColumns + column * grid.columnsPerCell;
}

/** Null for an element of another plane. */
function cellOf(element: number, plane: number, grid: ValueGrid): Cell | null {
  const inPlane = element - plane * grid.sourceRows * grid.sourceColumns;
  const row = Math.floor(inPlane / grid.sourceColumns / grid.rowsPerCell);
  const column = Math.floor((inPlane % grid.sourceColumns) / grid.columnsPerCell);
  return inPlane >= 0 && inPlane < grid.sourceRows * grid.sourceColumns ? { row, column } : null;
}

function SliceControls({
  lengths,
  slice,
  onChange,
}: {
  lengths: number[];
  slice: number[];
  onChange: (slice: number[]) => void;
}): ReactNode {
  return lengths.map((length, dimension) => (
    <label key={dimension} className="slice">
      <input
        type="range"
        className="slider"
        aria-label={`Index in dimension ${dimension + 1}`}
        min={0}
        max={length - 1}
        value={slice[dimension]}
        onChange={(event) => onChange(slice.with(dimension, event.target.valueAsNumber))}
      />
      <span className="mono">[{slice[dimension]}]</span>
    </label>
  ));
}

export function HeatMap({ subject, at, info }: ValueProps): ReactNode {
  const [sizeRef, area] = useSize();
  const choice = usePicture(at);
  const element = useSelection((selection) => selection.element);
  const [chosenSlice, setSlice] = useState<number[]>([]);
  const [hover, setHover] = useState<Cell | null>(null);
  const outerLengths = info.shape.slice(0, -2);
  // Selecting an element turns to its plane.
  const [turnedTo, setTurnedTo] = useState<number | null>(null);
  if (element !== turnedTo) {
    setTurnedTo(element);
    if (element !== null) setSlice(elementIndices(element, info.shape).slice(0, -2));
  }
  const slice = outerLengths.map((length, dimension) => Math.min(chosenSlice[dimension] ?? 0, length - 1));
  const plane =
    slice.length > 0
      ? slice.reduce((number, index, dimension) => number * (outerLengths[dimension] ?? 1) + index, 0)
      : undefined;
  const {
    data: grid,
    request,
    error,
  } = useQuery('valueGrid', {
    subject,
    plane,
    at,
    maxRows: MOST_CELLS_A_SIDE,
    maxColumns: MOST_CELLS_A_SIDE,
    difference: at !== undefined,
  });
  const pictures = usePictures(grid);
  if (!grid || !pictures || !request) return <Unanswered error={error} />;

  const names: Picture[] = choice === 'all' ? ['before', 'after', 'difference'] : [choice];
  const { size, across } = fitPictures(area, names.length, grid.rows, grid.columns);
  const elementAt = (cell: Cell): number =>
    (request.plane ?? 0) * grid.sourceRows * grid.sourceColumns + firstElementOf(cell, grid);
  const inside = (cell: Cell | null): cell is Cell => cell !== null && elementAt(cell) < info.rowCount;
  const selected = element === null ? null : cellOf(element, request.plane ?? 0, grid);
  const shown = inside(hover) ? hover : selected;
  const averaged = grid.rowsPerCell * grid.columnsPerCell > 1;
  const hasNonFinite = sidesAt(at).some((side) => pictures[side].cells?.some((value) => !Number.isFinite(value)));

  function onKeyDown(event: KeyboardEvent): void {
    if (event.altKey || !grid) return;
    if (event.key === 'Enter') showHistory();
    const step = ARROW_STEPS[event.key];
    if (!step) return;
    event.preventDefault();
    const next = selected
      ? { row: selected.row + step.row, column: selected.column + step.column }
      : { row: 0, column: 0 };
    const isInGrid = next.row >= 0 && next.row < grid.rows && next.column >= 0 && next.column < grid.columns;
    setHover(null);
    if (isInGrid && inside(next)) select({ element: elementAt(next) });
  }

  function pick(cell: Cell): void {
    if (!inside(cell)) return;
    select({ element: elementAt(cell) });
    showHistory();
  }

  function readOut(cell: Cell, { columns }: ValueGrid): string {
    const text = (name: Picture): string => {
      const value = pictures?.[name].cells?.[cell.row * columns + cell.column];
      return value === undefined ? 'not captured' : formatNumber(value, 7);
    };
    return `${indexPath(elementIndices(elementAt(cell), info.shape))}  ${sidesAt(at).map(text).join(' → ')}${averaged ? '  (mean)' : ''}`;
  }

  return (
    <>
      <div
        className="heat-area"
        ref={sizeRef}
        style={{ '--across': across }}
        role="application"
        aria-label="Cells"
        // biome-ignore lint/a11y/noNoninteractiveTabindex: the arrows move from cell to cell
        tabIndex={0}
        onKeyDown={onKeyDown}
      >
        {area.widthPx > 0 &&
          names.map((name) => (
            <HeatPicture
              key={name}
              name={name}
              caption={
                name === 'difference' ? (
                  <span className="side-label">After − before</span>
                ) : (
                  <SideLabel side={name} at={request.at} info={info} />
                )
              }
              grid={grid}
              {...pictures[name]}
              size={size}
              hover={inside(hover) ? hover : null}
              onHover={setHover}
              selected={selected}
              onPick={pick}
            />
          ))}
      </div>
      <div className="legend">
        <PictureChoice at={at} all="All" />
        <SliceControls lengths={outerLengths} slice={slice} onChange={setSlice} />
        {hasNonFinite && (
          <span>
            <i className="non-finite-key" /> NaN or infinity
          </span>
        )}
        <span className="spacer" />
        {shown ? (
          <output className="mono">{readOut(shown, grid)}</output>
        ) : (
          <span className="muted">
            {formatCount(grid.sourceRows)} × {formatCount(grid.sourceColumns)}
            {info.shape.length === 1 && ', folded'}
            {averaged && `, means of ${grid.rowsPerCell} × ${grid.columnsPerCell}`}
          </span>
        )}
      </div>
    </>
  );
}
