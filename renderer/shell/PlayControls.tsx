import { Pause, Play, StepBack, StepForward, X } from 'lucide-react';
import type { ReactNode } from 'react';
import { CommandButton } from '../commands/CommandButton.tsx';
import { useDocument } from '../state/app.ts';
import { launchesOf } from '../state/navigation.ts';
import { clearRange } from '../state/range.ts';
import { selectLaunch, useSelection } from '../state/selection.ts';
import { formatCount, formatDuration } from '../ui/format.ts';

function RangeChip(): ReactNode {
  const range = useSelection((selection) => selection.range);
  const timeRange = useSelection((selection) => selection.timeRange);
  if (!range && !timeRange) return null;
  const parts = [
    range ? `#${range.firstLaunch}–${range.lastLaunch}` : 'No launch',
    timeRange && formatDuration(timeRange.endNs - timeRange.startNs),
  ];
  return (
    <button type="button" className="chip range-chip" title="Clear the range" data-testid="range" onClick={clearRange}>
      {parts.filter(Boolean).join(' · ')}
      <X size={11} aria-hidden />
    </button>
  );
}

/** The selected range, and scrubbing and playing within it. */
export function PlayControls(): ReactNode {
  const all = launchesOf(useDocument().summary);
  const launch = useSelection((selection) => selection.launch);
  const range = useSelection((selection) => selection.range);
  const playing = useSelection((selection) => selection.playing);
  if (all.lastLaunch === 0) return null;
  return (
    <div className="play-controls">
      <RangeChip />
      <CommandButton command="previousLaunch" icon={StepBack} />
      <CommandButton command="play" icon={playing ? Pause : Play} />
      <CommandButton command="nextLaunch" icon={StepForward} />
      <input
        type="range"
        className="slider"
        aria-label="Scrub through launches"
        min={(range ?? all).firstLaunch}
        max={(range ?? all).lastLaunch}
        value={launch ?? all.firstLaunch}
        onChange={(event) => selectLaunch(event.target.valueAsNumber)}
      />
      <span className="count" style={{ minWidth: `${formatCount(all.lastLaunch).length}ch` }}>
        {launch === null ? '–' : formatCount(launch)}
      </span>
    </div>
  );
}
