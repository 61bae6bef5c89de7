import { OctagonPause, Pause, Play, Plug, RedoDot, RotateCw, Square, Unplug } from 'lucide-react';
import type { ReactNode } from 'react';
import { CommandButton } from '../commands/CommandButton.tsx';
import { useApp } from '../state/app.ts';
import { livePhase } from './control.ts';

/** The toolbar's buttons for the recorded program. */
export function RunControls(): ReactNode {
  const status = useApp((app) => app.run?.status);
  const wasStarted = useApp((app) => Boolean(app.run?.settings));
  const isLeftRunning = useApp((app) => app.run?.isLeftRunning);
  const phase = useApp(livePhase);
  const breaks = useApp((app) => app.control?.breaks.length ?? 0);
  if (!status) return null;
  if (status === 'ended') {
    return (
      <>
        {isLeftRunning && (
          <CommandButton command="attachAgain" icon={Plug}>
            Attach again
          </CommandButton>
        )}
        {wasStarted && (
          <CommandButton command="runAgain" icon={RotateCw}>
            Run again
          </CommandButton>
        )}
      </>
    );
  }
  const isHeld = phase === 'paused' || phase === 'pausing';
  return (
    <div className="run-controls">
      <CommandButton command="pauseOrResume" icon={isHeld ? Play : Pause}>
        {isHeld ? 'Resume' : 'Pause'}
      </CommandButton>
      <CommandButton command="step" icon={RedoDot}>
        Step
      </CommandButton>
      <CommandButton command="breaks" icon={OctagonPause}>
        Breaks
        {breaks > 0 && <span className="badge accent">{breaks}</span>}
      </CommandButton>
      <CommandButton command="detach" icon={Unplug}>
        Detach
      </CommandButton>
      {wasStarted && (
        <CommandButton command="stop" icon={Square}>
          {status === 'stopping' ? 'Kill' : 'Stop'}
        </CommandButton>
      )}
    </div>
  );
}
