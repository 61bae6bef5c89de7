#!/usr/bin/env node
// The `symscope` command where it is built from source: builds if a source file is newer than the last build.
import { spawnSync } from 'node:child_process';
import { readdirSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';

const root = fileURLToPath(new URL('../..', import.meta.url));
const changedMs = (...path) => statSync(join(root, ...path), { throwIfNoEntry: false })?.mtimeMs ?? 0;

const part = process.argv[2] === 'open' ? 'app' : 'cli';
const builtMs = changedMs('dist', `${part}.stamp`);
const isNewer = (folder) =>
  readdirSync(join(root, folder), { recursive: true }).some((file) => changedMs(folder, file) > builtMs);
const sources = part === 'app' ? ['electron', 'native', 'renderer'] : ['electron', 'native'];

if (!changedMs('build/native/out/symscope.node') || changedMs('package.json') > builtMs || sources.some(isNewer)) {
  // The build writes to stderr alone, and leaves stdin to the recorded program.
  const args = [join(root, 'electron/tools/bootstrap.js'), 'build', part];
  if (spawnSync(process.execPath, args, { stdio: ['ignore', 2, 2] }).status !== 0) process.exit(2);
}
await import('../../dist/cli/symscope.js');
