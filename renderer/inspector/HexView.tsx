import { type MouseEvent, type ReactNode, useState } from 'react';
import type { Page, Side, ValueBytes, ValueElement } from '../../electron/api/index.ts';
import { useQuery } from '../host/use-query.ts';
import { ask } from '../state/app.ts';
import { attempt } from '../state/messages.ts';
import { select, showHistory } from '../state/selection.ts';
import { Unanswered } from '../ui/Empty.tsx';
import { formatOffset } from '../ui/format.ts';
import { LongList } from '../ui/LongList.tsx';
import { FIRST_WINDOW } from '../ui/row-geometry.ts';
import { useSize } from '../ui/use-size.ts';
import { PictureChoice, usePicture } from './PictureChoice.tsx';
import { SideLabel, type ValueProps } from './sides.tsx';
import { useElement } from './use-element.ts';

const WIDTH_FOR_16_BYTES_PX = 410;
const OFFSET_COLUMN_PX = 110;

interface HexRow {
  offsetBytes: number;
  /** A side is null where it was not captured. */
  bytes: { offsetBytes: number; before: string | null; after: string | null }[];
}

function hexPage(
  { totalBytes, offsetBytes, before, after }: ValueBytes,
  sizeBytes: number,
  rowBytes: number,
): Page<HexRow> {
  const endBytes = Math.min(totalBytes, offsetBytes + sizeBytes);
  const rows: HexRow[] = [];
  for (let at = offsetBytes; at < endBytes; at++) {
    if ((at - offsetBytes) % rowBytes === 0) rows.push({ offsetBytes: at, bytes: [] });
    const digit = 2 * (at - offsetBytes);
    rows.at(-1)?.bytes.push({
      offsetBytes: at,
      before: before?.slice(digit, digit + 2) ?? null,
      after: after?.slice(digit, digit + 2) ?? null,
    });
  }
  return { total: Math.ceil(totalBytes / rowBytes), offset: Math.floor(offsetBytes / rowBytes), rows };
}

type Column = Side | 'difference';

/** A difference is the bits that flipped. */
function byteText({ before, after }: HexRow['bytes'][number], column: Column): string | null {
  if (column !== 'difference') return column === 'before' ? before : after;
  if (before === null || after === null) return null;
  return (Number.parseInt(before, 16) ^ Number.parseInt(after, 16)).toString(16).padStart(2, '0');
}

interface BytesProps {
  row: HexRow;
  column: Column;
  element: ValueElement | undefined;
}

function Bytes({ row, column, element }: BytesProps): ReactNode {
  return (
    <span className={`mono bytes ${column}`}>
      {row.bytes.map((byte) => {
        const changed = byte.before !== null && byte.after !== null && byte.before !== byte.after;
        const Tag = changed ? 'mark' : 'span';
        const text = byteText(byte, column);
        const within = element ? byte.offsetBytes - element.offsetBytes : -1;
        const isSelected = element && within >= 0 && within < element.sizeBytes;
        return (
          <Tag
            key={byte.offsetBytes}
            data-offset={byte.offsetBytes}
            className={`${text === null || text === '00' ? 'muted' : ''} ${isSelected ? 'selected' : ''}`}
          >
            {text ?? '??'}
          </Tag>
        );
      })}
    </span>
  );
}

export function HexView({ subject, at, info }: ValueProps): ReactNode {
  const [sizeRef, { widthPx }] = useSize();
  const [{ offset, count }, setWindow] = useState(FIRST_WINDOW);
  const picture = usePicture(at);
  const element = useElement({ subject, at });
  /** A row that was moved to since the element was selected. */
  const [cursor, setCursor] = useState<{ row: number; element: number | undefined } | null>(null);
  const columns: Column[] = picture === 'all' ? ['before', 'after'] : [picture];
  const rowBytes = widthPx >= OFFSET_COLUMN_PX + columns.length * WIDTH_FOR_16_BYTES_PX ? 16 : 8;
  const offsetBytes = Math.min(offset, Math.floor(info.sizeBytes / rowBytes)) * rowBytes;
  const { data, request, error } = useQuery('valueBytes', { subject, at, offsetBytes, sizeBytes: count * rowBytes });
  const elementRow = element ? Math.floor(element.offsetBytes / rowBytes) : null;

  async function pickByte({ target }: MouseEvent): Promise<void> {
    const byte = target instanceof HTMLElement ? target.dataset.offset : undefined;
    if (byte === undefined) return;
    const { row } = await ask('valueElement', { subject, at, element: { text: formatOffset(Number(byte)) } });
    select({ element: row });
    showHistory();
  }

  return (
    <>
      <div className="pane-content" ref={sizeRef} onClickCapture={(event) => attempt(() => pickByte(event))}>
        {data && request ? (
          <LongList
            id="hex-view"
            label="Bytes"
            className={`hex-view sides-${columns.length}`}
            header={
              <>
                <span>Offset</span>
                {columns.map((column) =>
                  column === 'difference' ? (
                    <span key={column}>Bits that flipped (before XOR after)</span>
                  ) : (
                    <SideLabel key={column} side={column} at={request.at} info={info} />
                  ),
                )}
              </>
            }
            page={hexPage(data, request.sizeBytes, rowBytes)}
            onWindow={setWindow}
            active={cursor && cursor.element === element?.row ? cursor.row : elementRow}
            onActivate={(row) => setCursor({ row, element: element?.row })}
            copyText={(row) =>
              columns.map((column) => row.bytes.map((byte) => byteText(byte, column) ?? '??').join(' ')).join('\t')
            }
            renderRow={(row) => (
              <>
                <span className="mono muted">{formatOffset(row.offsetBytes, 8)}</span>
                {columns.map((column) => (
                  <Bytes key={column} row={row} column={column} element={element} />
                ))}
              </>
            )}
          />
        ) : (
          <Unanswered error={error} />
        )}
      </div>
      {at && (
        <div className="legend">
          <PictureChoice at={at} all="Both" />
        </div>
      )}
    </>
  );
}
