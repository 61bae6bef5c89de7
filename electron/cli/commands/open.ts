import { spawnSync } from 'node:child_process';
import { resolve } from 'node:path';
import type { Command } from 'commander';
import { desktopCommand } from '../../core/platform/desktop.ts';
import { UserError } from '../../core/user-error.ts';
import { ANY_FILE, withDocument } from '../documents.ts';
import { examples } from '../options.ts';

async function open(file: string | undefined): Promise<void> {
  // A bad file is refused here, where the user is looking.
  if (file !== undefined) await withDocument(file, async () => {});
  const { program, args, env } = desktopCommand(file === undefined ? [] : [resolve(file)]);
  const { status, signal, error } = spawnSync(program, args, { env, stdio: 'inherit' });
  if (status === 0) return;
  const how = error?.message ?? signal ?? `status ${status}`;
  throw new UserError(`The desktop app failed (${how}). Its own output, above, says why.`);
}

export function addOpen(program: Command): void {
  program
    .command('open')
    .description('open the desktop app')
    .argument('[file]', ANY_FILE)
    .addHelpText('after', examples('open', 'open run.symcap'))
    .action(open);
}
