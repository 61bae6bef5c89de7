import { type ReactNode, useState } from 'react';
import type { References } from '../../electron/api/index.ts';
import { useQuery } from '../host/use-query.ts';
import { enterSubject, useSelection } from '../state/selection.ts';
import { Empty, Unanswered } from '../ui/Empty.tsx';
import { LongList } from '../ui/LongList.tsx';
import { FIRST_WINDOW } from '../ui/row-geometry.ts';
import { Segments } from '../ui/Segments.tsx';
import { useChosenModule } from './use-chosen-module.ts';

type Scope = { module: number } | { symbol: number };

function Uses({
  row: { symbols, complete, possibleSymbols, unknownReasons },
}: {
  row: References['kernels'][number];
}): ReactNode {
  return (
    <span className="uses" title={symbols.map((symbol) => symbol.qualifiedName).join(', ')}>
      {!complete && (
        <span className="badge unknown" title={unknownReasons.join('\n')}>
          {symbols.length > 0 ? 'others unknown' : 'unknown'}
        </span>
      )}
      {complete && symbols.length === 0 && <span className="muted">none</span>}
      {symbols.map(({ id, qualifiedName }) => (
        <button key={id} type="button" className="link mono" onClick={() => enterSubject({ kind: 'symbol', id })}>
          {qualifiedName}
        </button>
      ))}
      {possibleSymbols.length > 0 && (
        <em className="muted">perhaps {possibleSymbols.map((symbol) => symbol.qualifiedName).join(', ')}</em>
      )}
    </span>
  );
}

function KernelList({ scope }: { scope: Scope }): ReactNode {
  const [rowWindow, setWindow] = useState(FIRST_WINDOW);
  const [active, setActive] = useState<number | null>(null);
  const { data, request, error } = useQuery('references', { ...scope, ...rowWindow });
  if (!data || !request) return <Unanswered error={error} />;
  if (data.total === 0 && data.unavailable) return <Empty title="References are unknown">{data.unavailable}</Empty>;
  if (data.total === 0)
    return (
      <Empty title="No kernels">
        {'symbol' in scope ? 'No kernel of its module references this symbol.' : 'This module has none.'}
      </Empty>
    );
  return (
    <>
      {data.unavailable && <p className="note">{data.unavailable}</p>}
      <LongList
        id="reference-list"
        label="References"
        className="reference-list"
        header={
          <>
            <span>Kernel</span>
            <span>Symbols that it references, also through calls</span>
          </>
        }
        page={{ total: data.total, offset: request.offset, rows: data.kernels }}
        onWindow={setWindow}
        active={active}
        onActivate={setActive}
        renderRow={(row) => (
          <>
            <span className="mono" title={row.kernel.signature}>
              {row.kernel.name}
            </span>
            <Uses row={row} />
          </>
        )}
      />
    </>
  );
}

export function ReferencesPanel(): ReactNode {
  const [of, setOf] = useState<'module' | 'symbol'>('module');
  const symbol = useSelection(({ subject }) => (subject?.kind === 'symbol' ? subject.id : null));
  const { module, ready } = useChosenModule();
  if (!ready) return <Unanswered error={undefined} />;
  if (!module) return <Empty title="No references">No module has been loaded.</Empty>;

  const scope: Scope = of === 'symbol' && symbol !== null ? { symbol } : { module: module.id };
  const options = [
    { value: 'module', label: `Kernels of ${module.name}` },
    { value: 'symbol', label: 'Kernels that use the selected symbol', disabled: symbol === null },
  ] as const;
  return (
    <>
      <div className="pane-tools">
        <Segments label="Kernels" value={'symbol' in scope ? 'symbol' : 'module'} options={options} onChange={setOf} />
      </div>
      <KernelList key={JSON.stringify(scope)} scope={scope} />
    </>
  );
}
