// What the window knows of the running program's control.
import type { AppState, ControlState, StopState } from '../../electron/api/index.ts';
import { select, selectElementOf, selectSubject } from '../state/selection.ts';

/** Null unless a program is being recorded, and has not been told to end. */
export function livePhase({ run, control }: AppState): ControlState['phase'] | null {
  return run?.status === 'running' && control && control.phase !== 'detached' ? control.phase : null;
}

/** Leaves `follow` as it is, so that a window that was following goes on when the program does. */
export function showStop({ launch, event, match }: StopState): void {
  select({ launch, event, module: null, playing: false });
  if (!match) return;
  if (match.row === null) selectSubject(match.subject);
  else selectElementOf(match.subject, match.row);
  select({ mainPanel: 'value' });
}
