import * as Tabs from '@radix-ui/react-tabs';
import type { ReactNode } from 'react';
import { useApp, useDocument } from '../state/app.ts';
import { select, useSelection } from '../state/selection.ts';
import { ErrorBoundary } from '../ui/ErrorBoundary.tsx';
import { formatCount } from '../ui/format.ts';
import type { PanelDefinition } from './panels.ts';

interface Props {
  slot: 'mainPanel' | 'bottomPanel';
  panels: PanelDefinition[];
}

export function PanelTabs({ slot, panels }: Props): ReactNode {
  const { summary } = useDocument();
  const hasRun = useApp((app) => app.run !== null);
  const current = useSelection((selection) => selection[slot]);
  const shown = panels.filter((panel) => hasRun || !panel.needsRun);
  return (
    <Tabs.Root className="pane" value={current} onValueChange={(id) => select({ [slot]: id })}>
      <Tabs.List className="pane-title tabs">
        {shown.map(({ id, label, count }) => (
          <Tabs.Trigger key={id} value={id}>
            {label}
            {count && <span className="count">{formatCount(count(summary))}</span>}
          </Tabs.Trigger>
        ))}
      </Tabs.List>
      {shown.map(({ id, component: Content }) => (
        <Tabs.Content key={id} value={id} className="pane-content" tabIndex={-1}>
          <ErrorBoundary>
            <Content />
          </ErrorBoundary>
        </Tabs.Content>
      ))}
    </Tabs.Root>
  );
}
