import { type ReactNode, useEffect } from 'react';
import { TypeDialog } from '../inspector/TypeDialog.tsx';
import { LaunchDetailsPane } from '../launches/LaunchDetailsPane.tsx';
import { LaunchList } from '../launches/LaunchList.tsx';
import { useDocument } from '../state/app.ts';
import { attempt } from '../state/messages.ts';
import { chooseOpeningView } from '../state/navigation.ts';
import { select, useSelection } from '../state/selection.ts';
import { SymbolTree } from '../symbols/SymbolTree.tsx';
import { Banners } from './Banners.tsx';
import { PanelTabs } from './PanelTabs.tsx';
import { bottomPanels, mainPanels } from './panels.ts';
import { Split } from './Split.tsx';
import { Toolbar } from './Toolbar.tsx';

/** A growing capture starts empty, so the opening view is chosen when there first is something to choose. */
function useOpeningView(): void {
  const { counts, faults, state } = useDocument().summary;
  const ready = state !== 'growing' || (counts.launches > 0 && counts.symbols + counts.buffers > 0);
  useEffect(() => {
    if (ready) attempt(chooseOpeningView);
  }, [ready]);

  const faultLaunch = faults[0]?.launch ?? faults[0]?.firstCandidate;
  useEffect(() => {
    if (faultLaunch && useSelection.getState().follow) select({ launch: faultLaunch, follow: false });
  }, [faultLaunch]);
}

export function Workspace(): ReactNode {
  const { kind } = useDocument().summary;
  const dialog = useSelection((selection) => selection.dialog);
  useOpeningView();

  const symbols = <SymbolTree />;
  const main = <PanelTabs slot="mainPanel" panels={mainPanels} />;
  const browser = (
    <Split
      id="browser"
      orientation="horizontal"
      panes={[
        { id: 'symbols', percent: 37, minPx: 160, content: symbols },
        { id: 'launches', percent: 63, minPx: 220, content: <LaunchList /> },
      ]}
    />
  );
  const left = (
    <Split
      id="left"
      orientation="vertical"
      panes={[
        { id: 'lists', percent: 70, minPx: 160, content: browser },
        { id: 'timing', percent: 30, minPx: 90, content: <PanelTabs slot="bottomPanel" panels={bottomPanels} /> },
      ]}
    />
  );
  const right = (
    <Split
      id="right"
      orientation="vertical"
      panes={[
        { id: 'value', percent: 70, minPx: 200, content: main },
        { id: 'details', percent: 30, minPx: 90, content: <LaunchDetailsPane /> },
      ]}
    />
  );
  const leftPane =
    kind === 'capture' ? { percent: 48, minPx: 390, content: left } : { percent: 28, minPx: 180, content: symbols };

  return (
    <div className="workspace">
      <Toolbar />
      <Banners />
      <main>
        <Split
          id={kind}
          orientation="horizontal"
          panes={[
            { id: 'navigation', ...leftPane },
            {
              id: 'inspector',
              percent: 100 - leftPane.percent,
              minPx: 460,
              content: kind === 'capture' ? right : main,
            },
          ]}
        />
      </main>
      {dialog === 'type' && <TypeDialog />}
    </div>
  );
}
