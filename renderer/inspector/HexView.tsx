import { type ReactNode, useState } from 'react';
import type { Page, Side, ValueBytes } from '../../electron/api/index.ts';
import { useQuery } from '../host/use-query.ts';
import { Unanswered } from '../ui/Empty.tsx';
import { formatOffset } from '../ui/format.ts';
import { LongList } from '../ui/LongList.tsx';
import { FIRST_WINDOW } from '../ui/row-geometry.ts';
import { useSize } from '../ui/use-size.ts';
import { SideLabel, sidesAt, type ValueProps } from './sides.tsx';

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

function Bytes({ row, side }: { row: HexRow; side: Side }): ReactNode {
  return (
    <span className={`mono bytes ${side}`}>
      {row.bytes.map((byte) => {
        const changed = byte.before !== null && byte.after !== null && byte.before !== byte.after;
        const Tag = changed ? 'mark' : 'span';
        return (
          <Tag key={byte.offsetBytes} className={byte[side] === null || byte[side] === '00' ? 'muted' : ''}>
            {byte[side] ?? '??'}
          </Tag>
        );
      })}
    </span>
  );
}

export function HexView({ subject, at, info }: ValueProps): ReactNode {
  const [sizeRef, { widthPx }] = useSize();
  const [{ offset, count }, setWindow] = useState(FIRST_WINDOW);
  const [active, setActive] = useState<number | null>(null);
  const sides = sidesAt(at);
  const rowBytes = widthPx >= OFFSET_COLUMN_PX + sides.length * WIDTH_FOR_16_BYTES_PX ? 16 : 8;
  const offsetBytes = Math.min(offset, Math.floor(info.sizeBytes / rowBytes)) * rowBytes;
  const { data, request, error } = useQuery('valueBytes', { subject, at, offsetBytes, sizeBytes: count * rowBytes });
  return (
    <div className="pane-content" ref={sizeRef}>
      {data && request ? (
        <LongList
          id="hex-view"
          label="Bytes"
          className={`hex-view sides-${sides.length}`}
          header={
            <>
              <span>Offset</span>
              {sides.map((side) => (
                <SideLabel key={side} side={side} at={request.at} info={info} />
              ))}
            </>
          }
          page={hexPage(data, request.sizeBytes, rowBytes)}
          onWindow={setWindow}
          active={active}
          onActivate={setActive}
          copyText={(row) => sides.map((side) => row.bytes.map((byte) => byte[side] ?? '??').join(' ')).join('\t')}
          renderRow={(row) => (
            <>
              <span className="mono muted">{formatOffset(row.offsetBytes, 8)}</span>
              {sides.map((side) => (
                <Bytes key={side} row={row} side={side} />
              ))}
            </>
          )}
        />
      ) : (
        <Unanswered error={error} />
      )}
    </div>
  );
}
