// `symscope serve` as a process, for the running test.
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { join } from 'node:path';
import { createInterface } from 'node:readline';
import { onTestFinished } from 'vitest';
import { CLI_SCRIPT } from './command-line.ts';
import { scratchFolder } from './scratch.ts';

/** It runs in `home`, a new folder that also takes its settings and temporary files. */
export async function startServer(args: string[] = [], symscope = [process.execPath, CLI_SCRIPT]) {
  const home = scratchFolder();
  const [program = '', ...words] = symscope;
  const child = spawn(program, [...words, 'serve', '--json', '--port', '0', ...args], {
    cwd: home,
    env: { ...process.env, HOME: home, TMPDIR: home, XDG_CONFIG_HOME: join(home, '.config') },
    stdio: ['ignore', 'pipe', 'inherit'],
  });
  const exited = once(child, 'exit');
  onTestFinished(async () => {
    child.kill();
    await exited;
  });
  for await (const line of createInterface(child.stdout)) {
    const printed: { url: string; port: number; token: string; tunnel: string; pid: number } = JSON.parse(line);
    return { ...printed, printed, child, exited, home };
  }
  throw new Error('The server did not start');
}
