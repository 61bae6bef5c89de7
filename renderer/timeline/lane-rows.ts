// Where each lane and group heading lies, from the top of the lanes.
import type { TimelineLane } from '../../electron/api/index.ts';

export const LABELS_WIDTH_PX = 168;
export const RULER_HEIGHT_PX = 20;
/** The ruler, and under it the row of change marks and findings. */
export const HEADER_HEIGHT_PX = 38;
const GROUP_HEIGHT_PX = 18;
const THREAD_LANE_PX = 17;
const STREAM_LANE_PX = { least: 22, most: 44 };

export interface LaneRow {
  key: string;
  topPx: number;
  heightPx: number;
  label: string;
  /** Null for a group's heading. */
  lane: TimelineLane | null;
}

function stacked(lanes: readonly TimelineLane[], closed: ReadonlySet<string>, streamPx: number): LaneRow[] {
  const hasProcesses = lanes.some((lane) => lane.process !== lanes[0]?.process);
  const rows: LaneRow[] = [];
  let topPx = 0;
  const add = (row: Omit<LaneRow, 'topPx'>): void => {
    rows.push({ ...row, topPx });
    topPx += row.heightPx;
  };
  let previous = '';
  for (const lane of lanes) {
    const key = `${lane.process} ${lane.group}`;
    const label = hasProcesses ? `${lane.processLabel} · ${lane.group}` : lane.group;
    if (key !== previous) add({ key, heightPx: GROUP_HEIGHT_PX, label, lane: null });
    const heightPx = lane.kind === 'stream' ? streamPx : THREAD_LANE_PX;
    if (!closed.has(key)) add({ key: String(lane.id), heightPx, label: lane.label, lane });
    previous = key;
  }
  return rows;
}

/** Streams grow into whatever room is left over. */
export function laneRows(lanes: readonly TimelineLane[], closed: ReadonlySet<string>, roomPx: number): LaneRow[] {
  const { least, most } = STREAM_LANE_PX;
  const tight = stacked(lanes, closed, least);
  const sparePx = roomPx - tight.reduce((sum, row) => sum + row.heightPx, 0);
  const streams = tight.filter(({ lane }) => lane?.kind === 'stream').length;
  return sparePx > 0 ? stacked(lanes, closed, Math.min(most, least + Math.floor(sparePx / streams))) : tight;
}
