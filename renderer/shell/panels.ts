// The tabbed panels. A new view needs only an entry here.
import type { ComponentType } from 'react';
import type { DocumentSummary } from '../../electron/api/index.ts';
import { BanksPanel } from '../banks/BanksPanel.tsx';
import { ReferencesPanel } from '../banks/ReferencesPanel.tsx';
import { Inspector } from '../inspector/Inspector.tsx';
import { EventsPanel } from '../launches/EventsPanel.tsx';
import { TimingChart } from '../launches/TimingChart.tsx';
import { OutputPanel } from './OutputPanel.tsx';

export interface PanelDefinition {
  id: string;
  label: string;
  component: ComponentType;
  needsRun?: boolean;
  /** A number to show on the tab. */
  count?: (summary: DocumentSummary) => number;
}

export const mainPanels: PanelDefinition[] = [
  { id: 'value', label: 'Value', component: Inspector },
  { id: 'banks', label: 'Constant banks', component: BanksPanel },
  { id: 'references', label: 'References', component: ReferencesPanel },
];

export const bottomPanels: PanelDefinition[] = [
  { id: 'timing', label: 'Timing', component: TimingChart },
  {
    id: 'events',
    label: 'Copies and failed calls',
    component: EventsPanel,
    count: ({ counts }) => counts.copies + counts.failures,
  },
  { id: 'output', label: 'Output', component: OutputPanel, needsRun: true },
];
