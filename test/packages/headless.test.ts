// The bundle of `npm run bundle`, unpacked away from the checkout.
import { execFileSync } from 'node:child_process';
import { copyFileSync, readdirSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { installRoot } from '../../electron/core/platform/paths.ts';
import { describeTunnel } from '../e2e/tunnel-scenes.ts';
import { scratchFolder } from '../support/scratch.ts';
import { startServer } from '../support/serving.ts';
import { checkShow, ordinaryUser } from './user.ts';

const BUNDLE = join(installRoot, 'release/symscope-headless-linux-x64.tar.xz');

test('an ordinary user runs it through a link, and is told what to use for a window', () => {
  const user = ordinaryUser();
  copyFileSync(BUNDLE, join(user.home, 'download.tar.xz'));
  user.run('tar', '-xf', 'download.tar.xz');
  user.run('ln', '-s', 'symscope/bin/symscope', 'link');

  checkShow(user, './link');
  expect(user.attempt('./link', 'open')).toMatchObject({
    status: 2,
    stderr: expect.stringContaining('symscope serve'),
  });
});

describeTunnel(() => {
  const folder = join(scratchFolder(), `it's "here"`);
  execFileSync('tar', ['-xf', BUNDLE, `--one-top-level=${folder}`, '--strip-components=1']);
  // The fake driver needs the fake CUPTI, and the bundle's own would come first.
  const lib = join(folder, 'lib');
  for (const name of readdirSync(lib)) if (name.startsWith('libcupti')) rmSync(join(lib, name));
  return startServer([], [join(folder, 'bin/symscope')]);
});
