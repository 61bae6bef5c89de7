import { type ReactNode, useEffect, useLayoutEffect, useRef, useState } from 'react';
import type { AppResponses } from '../../electron/api/index.ts';
import { callApp, messageOf, transport } from '../host/client.ts';
import { latestOnly } from '../host/latest-only.ts';
import { isRunning, useApp } from '../state/app.ts';
import { showMessage } from '../state/messages.ts';
import { Empty } from '../ui/Empty.tsx';

const AT_END_SLACK_PX = 8;

export function OutputPanel(): ReactNode {
  const running = useApp(isRunning);
  const isAttached = useApp((app) => app.run?.settings === null);
  const [output, setOutput] = useState<AppResponses['output']>({ text: '', truncated: false });
  const view = useRef<HTMLPreElement>(null);
  const atEnd = useRef(true);

  useEffect(() => {
    const enqueue = latestOnly();
    const read = (): void =>
      enqueue(() => callApp('output', {}).then(setOutput, (error) => showMessage('error', messageOf(error))));
    read();
    return transport.subscribe((event) => event.type === 'output' && read());
  }, []);

  useLayoutEffect(() => {
    if (output.text && atEnd.current) view.current?.scrollTo({ top: view.current.scrollHeight });
  }, [output]);

  if (isAttached) {
    return <Empty title="No output here">An attached process goes on writing to its own terminal or log.</Empty>;
  }
  if (!output.text) {
    return (
      <Empty title="No output">
        {running ? 'The program has written nothing so far.' : 'The program wrote nothing.'}
      </Empty>
    );
  }
  return (
    <pre
      ref={view}
      className="output"
      onScroll={({ currentTarget: { scrollTop, scrollHeight, clientHeight } }) => {
        atEnd.current = scrollTop + clientHeight >= scrollHeight - AT_END_SLACK_PX;
      }}
    >
      {output.truncated && <span className="muted">{'Earlier output is left out.\n'}</span>}
      {output.text}
    </pre>
  );
}
