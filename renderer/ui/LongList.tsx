import {
  type KeyboardEvent,
  type ReactNode,
  useEffect,
  useEffectEvent,
  useLayoutEffect,
  useRef,
  useState,
} from 'react';
import type { Page } from '../../electron/api/index.ts';
import { attempt } from '../state/messages.ts';
import {
  ROW_HEIGHT_PX,
  type RowWindow,
  rowAfterKey,
  rowGeometry,
  topRowShowing,
  windowAround,
} from './row-geometry.ts';
import { useSize } from './use-size.ts';

interface Props<Row> {
  id: string;
  label: string;
  /** Sets the columns, in CSS. */
  className: string;
  header: ReactNode;
  page: Page<Row>;
  /** Called with the rows that should be fetched. */
  onWindow: (window: RowWindow) => void;
  renderRow: (row: Row) => ReactNode;
  rowClass?: (row: Row) => string;
  /** The place of the selected row, which is kept in view when it changes. */
  active: number | null;
  onActivate: (index: number, row: Row | undefined) => void;
  onClick?: (row: Row) => void;
  onOpen?: (row: Row) => void;
  /** The left and right arrows, with the selected row. */
  onSideways?: (direction: 'left' | 'right', row: Row | undefined) => void;
  /** Makes the list a tree. */
  treeItem?: (row: Row) => { level: number; open: boolean | null };
  /** What copying the selected row gives. */
  copyText?: (row: Row) => string;
}

/** A list of any length, of which only a window is ever fetched or drawn. */
export function LongList<Row>(props: Props<Row>): ReactNode {
  const { id, label, className, header, page, onWindow, renderRow, rowClass, active, onActivate, onOpen, copyText } =
    props;
  const { onClick, onSideways, treeItem } = props;
  const scroller = useRef<HTMLDivElement>(null);
  const [sizeRef, { heightPx }] = useSize();
  const [wantedTopRow, setTopRow] = useState(0);
  const geometry = rowGeometry(page.total, heightPx);
  const { rowsPerScrollPx } = geometry;
  const topRow = Math.min(wantedTopRow, geometry.maxTopRow);
  const firstRow = Math.floor(topRow);
  const endRow = Math.min(page.total, Math.ceil(topRow + geometry.visibleRows));
  const rowAt = (index: number): Row | undefined => page.rows[index - page.offset];

  const { offset, count } = windowAround(firstRow, firstRow + geometry.visibleRows);
  useEffect(() => onWindow({ offset, count }), [onWindow, offset, count]);

  const reveal = useEffectEvent((row: number) => setTopRow(topRowShowing(row, topRow, geometry)));
  const revealable = heightPx > 0 && active !== null && active < page.total ? active : null;
  useLayoutEffect(() => {
    if (revealable !== null) reveal(revealable);
  }, [revealable]);

  // A list that shrinks, as when a banner appears, keeps the selected row in view if it was.
  const shownRows = useRef(0);
  const keepActive = useEffectEvent(() => {
    if (revealable !== null && revealable >= firstRow && revealable < topRow + shownRows.current) reveal(revealable);
    shownRows.current = geometry.visibleRows;
  });
  useLayoutEffect(() => keepActive(), [heightPx]);

  // The top row is the truth and the scroll bar follows it, because a pixel may stand for many rows.
  const placedScrollPx = useRef(0);
  useLayoutEffect(() => {
    const element = scroller.current;
    if (!element) return;
    const scrollPx = topRow / rowsPerScrollPx;
    if (Math.abs(placedScrollPx.current - scrollPx) < 0.5) return;
    element.scrollTop = scrollPx;
    placedScrollPx.current = element.scrollTop;
  }, [topRow, rowsPerScrollPx]);

  function onScroll(): void {
    const scrollPx = scroller.current?.scrollTop ?? 0;
    if (scrollPx === placedScrollPx.current) return;
    placedScrollPx.current = scrollPx;
    setTopRow(scrollPx * rowsPerScrollPx);
  }

  const onWheel = useEffectEvent((event: WheelEvent) => {
    event.preventDefault();
    setTopRow((row) => Math.max(0, Math.min(row, geometry.maxTopRow) + event.deltaY / ROW_HEIGHT_PX));
  });
  useEffect(() => {
    const element = scroller.current;
    if (!geometry.compressed || !element) return undefined;
    const listener = (event: WheelEvent): void => onWheel(event);
    element.addEventListener('wheel', listener, { passive: false });
    return () => element.removeEventListener('wheel', listener);
  }, [geometry.compressed]);

  function onKeyDown(event: KeyboardEvent): void {
    if (event.altKey || event.target !== event.currentTarget) return;
    const activeRow = active === null ? undefined : rowAt(active);
    if (event.key === 'Enter' && activeRow) onOpen?.(activeRow);
    if (event.key === 'ArrowLeft' || event.key === 'ArrowRight')
      onSideways?.(event.key === 'ArrowLeft' ? 'left' : 'right', activeRow);
    if (event.key === 'c' && (event.ctrlKey || event.metaKey) && activeRow && copyText) {
      attempt(() => navigator.clipboard.writeText(copyText(activeRow)));
    }
    const target = rowAfterKey(event.key, active ?? firstRow - 1, page.total, Math.floor(geometry.visibleRows));
    if (target === undefined) return;
    event.preventDefault();
    onActivate(target, rowAt(target));
  }

  const slots = Math.ceil(geometry.visibleRows) + 1;
  const indices = Array.from({ length: Math.max(0, endRow - firstRow) }, (_, step) => firstRow + step);
  return (
    <div className={`list ${className}`}>
      <div className="row list-header">{header}</div>
      <div className="list-body" ref={sizeRef}>
        <div
          id={id}
          ref={scroller}
          className="list-scroller"
          role="listbox"
          {...(treeItem && { role: 'tree' })}
          aria-label={label}
          aria-activedescendant={active !== null && indices.includes(active) ? `${id}-${active}` : undefined}
          tabIndex={0}
          onScroll={onScroll}
          onKeyDown={onKeyDown}
        >
          <div style={{ height: Math.max(geometry.scrollHeightPx, heightPx) }}>
            <div className="list-viewport" style={{ height: heightPx }}>
              <div style={{ translate: `0 ${Math.round((firstRow - topRow) * ROW_HEIGHT_PX)}px` }}>
                {indices.map((index) => {
                  const row = rowAt(index);
                  const item = row && treeItem?.(row);
                  return (
                    // biome-ignore lint/a11y/useFocusableInteractive lint/a11y/useKeyWithClickEvents: the list keeps the focus, takes the keys and names its active row
                    <div
                      // After a jump, as when following a program, the same elements take the new rows.
                      key={index % slots}
                      id={`${id}-${index}`}
                      role="option"
                      {...(item && {
                        role: 'treeitem',
                        'aria-level': item.level,
                        'aria-expanded': item.open ?? undefined,
                      })}
                      aria-selected={index === active}
                      aria-posinset={index + 1}
                      aria-setsize={page.total}
                      className={`row ${row ? (rowClass?.(row) ?? '') : ''}`}
                      onMouseDown={() => onActivate(index, row)}
                      onClick={() => row && onClick?.(row)}
                      onDoubleClick={() => row && onOpen?.(row)}
                    >
                      {row && renderRow(row)}
                    </div>
                  );
                })}
              </div>
            </div>
          </div>
        </div>
      </div>
    </div>
  );
}
