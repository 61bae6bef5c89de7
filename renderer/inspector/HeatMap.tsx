import { type ReactNode, useMemo, useState } from 'react';
import type { Side, ValueGrid } from '../../electron/api/index.ts';
import { useQuery } from '../host/use-query.ts';
import { select } from '../state/selection.ts';
import { Unanswered } from '../ui/Empty.tsx';
import { formatCount, formatNumber } from '../ui/format.ts';
import { Segments } from '../ui/Segments.tsx';
import { useDark } from '../ui/use-dark.ts';
import { useSize } from '../ui/use-size.ts';
import { type Cell, HeatPicture } from './HeatPicture.tsx';
import { differenceScale, differencesOf, valueScale } from './heat-colours.ts';
import { fitPictures } from './heat-layout.ts';
import { elementIndices, indexPath } from './paths.ts';
import { SideLabel, sidesAt, type ValueProps } from './sides.tsx';

type Picture = Side | 'difference';

const MOST_CELLS_A_SIDE = 384;
const CHOICES = [
  { value: 'all', label: 'All' },
  { value: 'before', label: 'Before' },
  { value: 'after', label: 'After' },
  { value: 'difference', label: 'Difference' },
] as const;

function usePictures(grid: ValueGrid | undefined) {
  const dark = useDark();
  return useMemo(() => {
    if (!grid) return undefined;
    const scale = valueScale(grid);
    const side = (name: Side) => ({ scale, cells: grid[name] && Float64Array.from(grid[name].cells, Number) });
    const differences = differencesOf(grid);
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
  const [choice, setChoice] = useState<'all' | Picture>('all');
  const [chosenSlice, setSlice] = useState<number[]>([]);
  const [hover, setHover] = useState<Cell | null>(null);
  const outerLengths = info.shape.slice(0, -2);
  const slice = outerLengths.map((length, dimension) => Math.min(chosenSlice[dimension] ?? 0, length - 1));
  const plane =
    slice.length > 0
      ? slice.reduce((number, index, dimension) => number * (outerLengths[dimension] ?? 1) + index, 0)
      : undefined;
  const {
    data: grid,
    request,
    error,
  } = useQuery('valueGrid', { subject, plane, at, maxRows: MOST_CELLS_A_SIDE, maxColumns: MOST_CELLS_A_SIDE });
  const pictures = usePictures(grid);
  if (!grid || !pictures || !request) return <Unanswered error={error} />;

  const names: Picture[] = !at ? ['after'] : choice === 'all' ? ['before', 'after', 'difference'] : [choice];
  const { size, across } = fitPictures(area, names.length, grid.rows, grid.columns);
  const elementAt = (cell: Cell): number =>
    (request.plane ?? 0) * grid.sourceRows * grid.sourceColumns + firstElementOf(cell, grid);
  const inside = (cell: Cell | null): cell is Cell => cell !== null && elementAt(cell) < info.rowCount;
  const averaged = grid.rowsPerCell * grid.columnsPerCell > 1;
  const hasNonFinite = sidesAt(at).some((side) => pictures[side].cells?.some((value) => !Number.isFinite(value)));

  function readOut(cell: Cell, shown: ValueGrid): string {
    const text = (name: Picture): string => {
      const value = pictures?.[name].cells?.[cell.row * shown.columns + cell.column];
      return value === undefined ? 'not captured' : formatNumber(value, 7);
    };
    return `${indexPath(elementIndices(elementAt(cell), info.shape))}  ${sidesAt(at).map(text).join(' → ')}${averaged ? '  (mean)' : ''}`;
  }

  return (
    <>
      <div className="heat-area" ref={sizeRef} style={{ '--across': across }}>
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
              onPick={(cell) => inside(cell) && select({ element: elementAt(cell), view: 'table', changedOnly: false })}
            />
          ))}
      </div>
      <div className="legend">
        {at && <Segments label="Pictures" value={choice} options={CHOICES} onChange={setChoice} />}
        <SliceControls lengths={outerLengths} slice={slice} onChange={setSlice} />
        {hasNonFinite && (
          <span>
            <i className="non-finite-key" /> NaN or infinity
          </span>
        )}
        <span className="spacer" />
        {inside(hover) ? (
          <output className="mono">{readOut(hover, grid)}</output>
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
