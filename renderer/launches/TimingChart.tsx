import { ZoomOut } from 'lucide-react';
import { memo, type ReactNode } from 'react';
import { Area, CartesianGrid, ComposedChart, Tooltip, XAxis, YAxis } from 'recharts';
import type { TimingBucket } from '../../electron/api/index.ts';
import { usePacedRevision, useQuery } from '../host/use-query.ts';
import { clearRange, selectLaunchRange } from '../state/range.ts';
import { activeFilter, selectLaunch, useSelection } from '../state/selection.ts';
import { Button } from '../ui/Button.tsx';
import {
  AXIS,
  CHART_MARGIN,
  durationTick,
  integerTicks,
  usePlotDrag,
  xToPlotPx,
  Y_AXIS,
  Y_AXIS_WIDTH_PX,
} from '../ui/chart.ts';
import { Empty, Unanswered } from '../ui/Empty.tsx';
import { formatCount, formatDuration } from '../ui/format.ts';
import { type Size, useSize } from '../ui/use-size.ts';

const BUCKET_WIDTH_PX = 1;
const LEAST_SEPARATE_BAR_PX = 7;

interface Point {
  x: number;
  maxNs: number | null;
  meanNs: number | null;
  bucket: TimingBucket;
}

/** Each bucket is a bar over its launches. Bars stand apart where there is room, and where launches lie between. */
function pointsOf(buckets: TimingBucket[], widthPx: number): Point[] {
  const isRoomy = widthPx / buckets.length >= LEAST_SEPARATE_BAR_PX;
  const reach = isRoomy ? 0.4 : 0.499;
  return buckets.flatMap((bucket, index) => {
    const point = { maxNs: bucket.maxNs, meanNs: bucket.meanNs, bucket };
    const bar = [
      { x: bucket.firstLaunch - reach, ...point },
      { x: bucket.lastLaunch + reach, ...point },
    ];
    const joinsNext = !isRoomy && buckets[index + 1]?.firstLaunch === bucket.lastLaunch + 1;
    return joinsNext ? bar : [...bar, { x: bucket.lastLaunch + 0.5, maxNs: null, meanNs: null, bucket }];
  });
}

function BucketTip({ bucket }: { bucket: TimingBucket | undefined }): ReactNode {
  if (!bucket || bucket.maxNs === null) return null;
  const single = bucket.firstLaunch === bucket.lastLaunch;
  return (
    <div className="tip">
      <strong>
        {single ? `Launch ${bucket.firstLaunch}` : `Launches ${bucket.firstLaunch} to ${bucket.lastLaunch}`}
      </strong>
      <span>
        {single ? '' : 'Slowest: '}
        <span className="mono">{bucket.kernel}</span> {bucket.estimated && '≈'}
        {formatDuration(bucket.maxNs)}
      </span>
      {!single && bucket.meanNs !== null && <span>Mean: {formatDuration(bucket.meanNs)}</span>}
    </div>
  );
}

interface BarsProps extends Size {
  buckets: TimingBucket[];
  first: number;
  last: number;
}

/** Costly to draw, so the selection and the drag are laid over it instead. */
const Bars = memo(function Bars({ buckets, first, last, widthPx, heightPx }: BarsProps): ReactNode {
  return (
    <ComposedChart
      width={widthPx}
      height={heightPx}
      data={pointsOf(buckets, widthPx)}
      margin={CHART_MARGIN}
      accessibilityLayer={false}
    >
      <CartesianGrid vertical={false} stroke="var(--line)" />
      <XAxis
        {...AXIS}
        dataKey="x"
        type="number"
        domain={[first - 0.5, last + 0.5]}
        ticks={integerTicks(first, last, widthPx)}
        tickFormatter={formatCount}
        height={20}
      />
      <YAxis {...Y_AXIS} tickFormatter={durationTick} />
      <Tooltip
        wrapperStyle={{ zIndex: 1 }}
        filterNull={false}
        isAnimationActive={false}
        cursor={{ stroke: 'var(--muted)' }}
        content={({ payload }) => <BucketTip bucket={payload[0]?.payload.bucket} />}
      />
      <Area
        dataKey="maxNs"
        stroke="none"
        fill="var(--accent)"
        fillOpacity={0.35}
        activeDot={false}
        isAnimationActive={false}
      />
      <Area
        dataKey="meanNs"
        stroke="none"
        fill="var(--accent)"
        fillOpacity={0.55}
        activeDot={false}
        isAnimationActive={false}
      />
    </ComposedChart>
  );
});

export function TimingChart(): ReactNode {
  const [sizeRef, { widthPx, heightPx }] = useSize();
  const launch = useSelection((selection) => selection.launch);
  const range = useSelection((selection) => selection.range);
  const filter = useSelection(activeFilter);
  const buckets = Math.max(1, Math.floor((widthPx - Y_AXIS_WIDTH_PX) / BUCKET_WIDTH_PX));
  const { data, error } = useQuery('timings', widthPx > 0 ? { buckets, filter, ...range } : null, usePacedRevision());
  const first = data?.buckets[0]?.firstLaunch ?? 1;
  const last = data?.buckets.at(-1)?.lastLaunch ?? 1;
  const domain: [number, number] = [first - 0.5, last + 0.5];
  const clamp = (x: number): number => Math.max(first, Math.min(last, Math.round(x)));

  const { handlers, draggedPx } = usePlotDrag(domain, {
    onClick(x) {
      const bucket = data?.buckets.findLast(({ firstLaunch }) => firstLaunch <= clamp(x));
      if (bucket) selectLaunch(bucket.slowestLaunch ?? bucket.firstLaunch);
    },
    onRange: (from, to) => selectLaunchRange({ firstLaunch: clamp(from), lastLaunch: clamp(to) }),
  });

  function content(): ReactNode {
    if (!data) return <Unanswered error={error} />;
    if (!data.buckets.some((bucket) => bucket.timed > 0)) {
      return (
        <Empty title="No timings">
          {filter ? 'No timed launch passes the filter.' : 'A launch is drawn here once the GPU has finished it.'}
        </Empty>
      );
    }
    return (
      <div className="plot" {...handlers}>
        <Bars buckets={data.buckets} first={first} last={last} widthPx={widthPx} heightPx={heightPx} />
        {launch !== null && launch >= first && launch <= last && (
          <i className="plot-cursor" style={{ left: xToPlotPx(launch, domain, widthPx) }} />
        )}
        {draggedPx && <i className="plot-range" style={draggedPx} />}
      </div>
    );
  }

  return (
    <div className="chart" ref={sizeRef} data-testid="timing-chart">
      {content()}
      <div className="chart-corner">
        {range ? (
          <Button icon={ZoomOut} onClick={clearRange}>
            All launches
          </Button>
        ) : (
          Boolean(data?.buckets.length) && <span className="muted hint">Click to select, drag to zoom</span>
        )}
      </div>
    </div>
  );
}
