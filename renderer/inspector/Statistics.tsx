import { ChevronDown, ChevronUp } from 'lucide-react';
import type { ReactNode } from 'react';
import type { SideStatistics } from '../../electron/api/index.ts';
import { usePacedRevision, useQuery } from '../host/use-query.ts';
import { useIsFollowing } from '../live/newest.ts';
import { select, useSelection } from '../state/selection.ts';
import { Button } from '../ui/Button.tsx';
import { formatBytes, formatCount, formatNumber } from '../ui/format.ts';
import { sidesAt, useSideName, type ValueProps } from './sides.tsx';

/** Reading more than this at every step would hold up the stepping, so it waits to be asked for. */
const MOST_BYTES_UNASKED = 8 * 2 ** 20;

/** `ranged` is false for a struct, whose unlike fields have no range or mean worth the name. */
function Figures({ figures, ranged }: { figures: SideStatistics | null; ranged: boolean }): ReactNode {
  if (!figures) return <em className="muted">not captured</em>;
  const { min, max, mean, zeroCount, nanCount, infiniteCount, firstNonFiniteRow } = figures;
  const figure = (name: string, text: string): ReactNode => (
    <span key={name}>
      <span className="muted">{name}</span> {text}
    </span>
  );
  const nonFinite = [
    nanCount > 0 && `${formatCount(nanCount)} NaN`,
    infiniteCount > 0 && `${formatCount(infiniteCount)} ∞`,
  ];
  return (
    <>
      {Object.entries(ranged ? { min, max, mean } : {}).map(([name, value]) =>
        figure(name, value === null ? '–' : formatNumber(value, 5)),
      )}
      {figure('zeros', formatCount(zeroCount))}
      {firstNonFiniteRow === null ? (
        <span className="muted">all finite</span>
      ) : (
        <button
          type="button"
          className="link"
          title="Go to the first"
          onClick={() => select({ element: firstNonFiniteRow })}
        >
          {nonFinite.filter(Boolean).join(', ')}
        </button>
      )}
    </>
  );
}

/** One line about the side on show, which opens into all of them. */
export function Statistics({ subject, at, info }: ValueProps): ReactNode {
  const open = useSelection((selection) => selection.allStatistics);
  const picture = useSelection((selection) => selection.picture);
  const isFollowing = useIsFollowing();
  const sideName = useSideName();
  const isWanted = open || info.sizeBytes <= MOST_BYTES_UNASKED;
  const { data, request, error, stale } = useQuery(
    'valueStatistics',
    isWanted ? { subject, at } : null,
    usePacedRevision(),
  );
  const all = at ? [...sidesAt(at), 'difference' as const] : sidesAt(at);
  const shown = open ? all : [at && picture !== 'all' ? picture : ('after' as const)];
  if (data?.count === 0) return null;
  return (
    <footer className="statistics" data-testid="statistics">
      <div aria-busy={stale && !isFollowing}>
        {!isWanted && (
          <span className="muted">Statistics read all {formatBytes(info.sizeBytes)}. Open them to do so.</span>
        )}
        {error && <span className="muted">{error}</span>}
        {isWanted &&
          !error &&
          shown.map((name) => (
            <p key={name}>
              <strong>{name === 'difference' ? 'Difference' : sideName(name, request ? request.at : at)}</strong>
              {data && <Figures figures={data[name]} ranged={info.shape.length > 0} />}
            </p>
          ))}
      </div>
      <Button
        icon={open ? ChevronDown : ChevronUp}
        label={open ? 'Fewer statistics' : 'All statistics'}
        onClick={() => select({ allStatistics: !open })}
      />
    </footer>
  );
}
