import { resolve } from 'node:path';
import { type Command, InvalidArgumentError } from 'commander';
import type { Serving } from '../../server/server.ts';
import { examples, type JsonOption, jsonOption, wholeNumber } from '../options.ts';
import { tell, writeJson, writeLines } from '../output.ts';
import { tunnelCommand } from '../tunnel.ts';

const UNUSED_MINUTES_AFTER_HANGUP = 30;

interface Options extends JsonOption {
  port?: number;
  captures: string;
}

function portNumber(text: string): number {
  const port = wholeNumber(text);
  if (port > 65_535) throw new InvalidArgumentError('Give a port up to 65535.');
  return port;
}

/** A dropped link hangs up the terminal. The server waits for its user to come back, but not for ever. */
function untilUnwanted(serving: Serving): Promise<void> {
  return new Promise((end) => {
    let unusedMinutes = 0;
    const look = async (): Promise<void> => {
      unusedMinutes = (await serving.isInUse()) ? 0 : unusedMinutes + 1;
      if (unusedMinutes >= UNUSED_MINUTES_AFTER_HANGUP) end();
    };
    process.once('SIGHUP', () => setInterval(look, 60_000).unref()).on('SIGHUP', () => {});
    for (const signal of ['SIGINT', 'SIGTERM']) process.once(signal, () => end());
  });
}

async function run(files: string[], options: Options): Promise<void> {
  // Other commands start sooner without it.
  const { serve } = await import('../../server/server.ts');
  const serving = await serve({ files, port: options.port, capturesFolder: resolve(options.captures) });
  try {
    const { port, token } = serving;
    const unwanted = untilUnwanted(serving);
    const url = `http://127.0.0.1:${port}/#token=${token}`;
    const tunnel = tunnelCommand(port);
    if (options.json) {
      await writeJson({ url, port, token, tunnel, pid: process.pid });
    } else {
      const steps = ['If the browser is on another machine, first run this there:', `  ${tunnel}`, 'Open:', `  ${url}`];
      await writeLines(steps);
      tell('Whoever has that address can run programs as you. Ctrl-C ends the server.');
    }
    await unwanted;
  } finally {
    await serving.close();
  }
}

export function addServe(program: Command): void {
  program
    .command('serve')
    .description("show the desktop app's interface in a browser, for a GPU machine without a display")
    .argument('[files...]', 'a capture or a CUDA binary, or the captures of one job')
    .option('--port <number>', 'the loopback port; 0 for any (default: 7962, or any if that is taken)', portNumber)
    .option('--captures <folder>', 'where programs that are run from the page are recorded to', '.')
    .addOption(jsonOption())
    .addHelpText('after', examples('serve', 'serve run.symcap', 'serve --port 9000 --captures /scratch/captures'))
    .action(run);
}
