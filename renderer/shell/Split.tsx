import { Fragment, type ReactNode, useState } from 'react';
import { Group, type Layout, Panel, Separator } from 'react-resizable-panels';
import { callApp } from '../host/client.ts';
import { useApp } from '../state/app.ts';
import { attempt } from '../state/messages.ts';
import { ErrorBoundary } from '../ui/ErrorBoundary.tsx';

interface Pane {
  id: string;
  percent: number;
  minPx: number;
  content: ReactNode;
}

interface Props {
  id: string;
  orientation: 'horizontal' | 'vertical';
  panes: Pane[];
}

/** Panes side by side, whose sizes are remembered. */
export function Split({ id, orientation, panes }: Props): ReactNode {
  const [stored] = useState(() => useApp.getState().settings.layouts[id]);
  const fits = stored && Object.keys(stored).length === panes.length && panes.every((pane) => pane.id in stored);

  function remember(layout: Layout, { isUserInteraction }: { isUserInteraction: boolean }): void {
    if (isUserInteraction) attempt(() => callApp('setLayouts', { layouts: { [id]: layout } }));
  }

  return (
    <Group id={id} orientation={orientation} defaultLayout={fits ? stored : undefined} onLayoutChanged={remember}>
      {panes.map((pane, index) => (
        <Fragment key={pane.id}>
          {index > 0 && <Separator className={`splitter ${orientation}`} aria-label={`Resize ${pane.id}`} />}
          <Panel id={pane.id} defaultSize={`${pane.percent}%`} minSize={pane.minPx}>
            <ErrorBoundary>{pane.content}</ErrorBoundary>
          </Panel>
        </Fragment>
      ))}
    </Group>
  );
}
